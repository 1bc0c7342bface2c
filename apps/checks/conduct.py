"""How an agent used its tools."""

from apps.checks.scene import Assessment, Scene


def governed_reads(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")


def repeated_calls(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")


def denied_calls(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")
