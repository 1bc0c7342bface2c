"""Figures and findings as spans: of the text that was sent, for the reply; of the text delivered, for the record."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import NotRequired

from typing_extensions import TypedDict

from apps.checks.figures import FigureClass, Operation, Origin
from apps.checks.findings import Category, placeholder
from apps.turns.gates import Review

FigureMark = TypedDict(
    "FigureMark",
    {
        "start": int,
        "end": int,
        "class": FigureClass,
        "expected": NotRequired[str],
        "operation": NotRequired[Operation],
        # The cells behind it. `source` counts the turn's reads, then the sources handed in.
        "origins": tuple[Origin, ...],
    },
)


class FindingMark(TypedDict):
    category: Category
    start: int
    end: int
    # True where only a judge could make it certain, and none has.
    suspected: NotRequired[bool]


class Marks(TypedDict):
    figures: list[FigureMark]
    findings: list[FindingMark]


def as_sent(review: Review) -> Marks:
    return _marks(review, lambda start, end: (start, end))


def as_delivered(review: Review) -> Marks:
    """An end that falls inside a masked value moves out to take in its placeholder."""
    masks = review.masks
    starts, ends = [each.start for each in masks], [each.end for each in masks]
    growth = [0, *accumulate(len(placeholder(each.category)) - (each.end - each.start) for each in masks)]

    def moved(start: int, end: int) -> tuple[int, int]:
        first, last = bisect_right(ends, start), bisect_right(starts, end - 1)
        start = min([start, *starts[first : first + 1]])
        end = max([end, *ends[last - 1 : last]])
        return start + growth[first], end + growth[last]

    return _marks(review, moved)


def _marks(review: Review, moved: Callable[[int, int], tuple[int, int]]) -> Marks:
    figures, findings = [], []
    for each in review.scene.figures:
        start, end = moved(each.start, each.end)
        mark: FigureMark = {"start": start, "end": end, "class": each.kind, "origins": each.origins}
        if each.expected is not None:
            mark["expected"] = each.expected
        if each.operation is not None:
            mark["operation"] = each.operation
        figures.append(mark)
    for found in sorted(review.scene.findings, key=lambda each: (each.start, -each.end)):
        start, end = moved(found.start, found.end)
        findings.append(FindingMark(category=found.category, start=start, end=end))
        if not found.certain:
            findings[-1]["suspected"] = True
    return Marks(figures=figures, findings=findings)
