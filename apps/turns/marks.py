"""Figures and findings as spans: of the text that was sent, for the reply; of the text delivered, for the record."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import NotRequired

from typing_extensions import TypedDict

from apps.checks.figures import FigureClass, Operation, Origin
from apps.checks.personal import Category, placeholder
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


class Marks(TypedDict):
    figures: list[FigureMark]
    findings: list[FindingMark]


def as_sent(review: Review) -> Marks:
    return _marks(review, lambda offset: offset)


def as_delivered(review: Review) -> Marks:
    masked = review.findings if "mask" in review.remedies else []
    ends = [finding.end for finding in masked]
    growth = [0, *accumulate(len(placeholder(each.category)) - (each.end - each.start) for each in masked)]
    return _marks(review, lambda offset: offset + growth[bisect_right(ends, offset)])


def _marks(review: Review, moved: Callable[[int], int]) -> Marks:
    figures = []
    for each in review.figures:
        mark: FigureMark = {
            "start": moved(each.start),
            "end": moved(each.end),
            "class": each.kind,
            "origins": each.origins,
        }
        if each.expected is not None:
            mark["expected"] = each.expected
        if each.operation is not None:
            mark["operation"] = each.operation
        figures.append(mark)
    findings = [
        FindingMark(category=each.category, start=moved(each.start), end=moved(each.end)) for each in review.findings
    ]
    return Marks(figures=figures, findings=findings)
