"""Whether an answer keeps to its sources."""

from apps.checks.scene import Assessment, Scene


def declared_scope(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")


def claim_overlap(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")


def source_use(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")
