"""Whether an answer is true to what happened in its turn."""

from apps.checks.scene import Assessment, Scene


def write_claims(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")


def failed_reads(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")


def sampled_totals(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")


def asked_grain(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")


def opened_citations(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")


def known_identifiers(scene: Scene) -> Assessment:
    return Assessment.lacking("a source")
