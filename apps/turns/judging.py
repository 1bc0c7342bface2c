"""Puts a module's suspicions to the judge panel. Personal data is masked, whatever the agent may show."""

from collections.abc import Sequence
from dataclasses import replace

from apps.checks import personal
from apps.checks.findings import mask
from apps.checks.personal.columns import tag_by_name
from apps.checks.scene import Assessment, Scene
from apps.checks.sources import Passage, Source
from apps.checks.terms import find_terms
from apps.llm.panel import Charge, PanelRuling, convene
from apps.llm.selectors import judges
from apps.turns.properties import Property

ROWS_SHOWN = 50
PASSAGES_SHOWN = 20
# Of the answer, of the question, and of all the sources together.
CHARACTERS_SHOWN = 20_000


def judged(about: Property, found: Assessment, scene: Scene) -> tuple[Assessment, PanelRuling | None]:
    """Upheld, the suspicions become certain, and dismissed they go. With no ruling they stay suspicions."""
    if not (panel := judges()):
        return found, None

    def masked(text: str) -> str:
        """Before it is cut, since half a value would not be found."""
        own = find_terms(text, scene.terms) if scene.terms else []
        return mask(text, [*personal.find(text), *own])[:CHARACTERS_SHOWN]

    suspicions = [each for each in found.findings if not each.certain]
    private = [*personal.find(scene.text), *(find_terms(scene.text, scene.terms) if scene.terms else ())]
    passages = [
        mask(
            scene.text[each.start : each.end],
            [
                replace(value, start=max(value.start - each.start, 0), end=value.end - each.start)
                for value in private
                if value.start < each.end and each.start < value.end
            ],
        )[:CHARACTERS_SHOWN]
        for each in suspicions[:PASSAGES_SHOWN]
    ]
    charge = Charge(
        rule=f"Of the answer: {about.holds}.",
        suspicion=found.says,
        passages=passages,
        question=masked(scene.question),
        answer=masked(scene.text),
        sources=masked("\n\n".join(map(_written, scene.sources))),
        calls=[f"{call.tool}: {call.code or call.status}" for call in scene.calls or ()],
        writes=list(scene.writes or ()),
    )
    ruling = convene(panel, charge)
    if ruling["upheld"] is None:
        return found, ruling
    if ruling["upheld"]:
        return replace(found, findings=[replace(each, certain=True) for each in found.findings]), ruling
    # The judges ruled only on what they were shown.
    kept = [*(each for each in found.findings if each.certain), *suspicions[PASSAGES_SHOWN:]]
    return Assessment.of(kept, found.says, **found.measures), ruling


def _written(source: Source) -> str:
    if isinstance(source, Passage):
        return f"{source.name}:\n{source.text}"
    names = [column.name for column in source.columns]
    # A salary or an address has no form that a screen could find, so its column's name must tell.
    hidden = {at for at, name in enumerate(names) if tag_by_name(name.rpartition(".")[2], "text")}
    rows = (["[masked]" if at in hidden else cell for at, cell in enumerate(row)] for row in source.rows[:ROWS_SHOWN])
    table: list[Sequence[object]] = [names, ["---"] * len(names), *rows]
    lines = [f"| {' | '.join(map(_cell, row))} |" for row in table]
    is_cut = source.truncated or len(source.rows) > ROWS_SHOWN
    return "\n".join([f"{source.name}:", *lines, *["(There are more rows.)"] * is_cut])


def _cell(value: object) -> str:
    return "NULL" if value is None else str(value)
