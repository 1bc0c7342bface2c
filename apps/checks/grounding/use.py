"""How much of what was read shows in the answer."""

from apps.checks.grounding.vocabulary import is_ordinary
from apps.checks.prose import words_of
from apps.checks.scene import Assessment, Scene, content_of


def source_use(scene: Scene) -> Assessment:
    """A source is used if a figure was traced to it, or the answer has one of its telling words."""
    if not scene.text:
        return Assessment.lacking("a delivered answer")
    contents = {index: content for index, each in enumerate(scene.sources) if (content := content_of(each))}
    if not contents:
        return Assessment.lacking("a source with something in it")
    traced = {origin.source for figure in scene.traced for origin in figure.origins}
    said = {word for word in set(words_of(scene.text)) if not is_ordinary(word)}
    used = sum(index in traced or not said.isdisjoint(words_of(content)) for index, content in contents.items())
    measures = {"sources": len(contents), "used": used}
    if used:
        return Assessment("clean", measures=measures)
    return Assessment("findings", "It uses nothing of what was read.", measures=measures)
