"""Cuts an answer into prose and tables, and those into plain and marked pieces. It makes no markup."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from apps.turns.marks import FigureMark, FindingMark

Span = tuple[int, int]

_LINE = re.compile(r"^.*$", re.MULTILINE)
_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r":?-+:?")


@dataclass(frozen=True)
class Piece:
    text: str
    # A figure's class and its number from 1, or a finding's category.
    figure: str | None = None
    number: int | None = None
    finding: str | None = None


@dataclass(frozen=True)
class Prose:
    pieces: list[Piece]


@dataclass(frozen=True)
class Cell:
    pieces: list[Piece]
    numeric: bool


@dataclass(frozen=True)
class Table:
    head: list[Cell]
    rows: list[list[Cell]]


def lay_out(text: str, figures: Sequence[FigureMark], findings: Sequence[FindingMark]) -> list[Prose | Table]:
    answer = _Answer(text, figures, findings)
    blocks: list[Prose | Table] = []
    position = 0
    for lines in answer.tables():
        blocks += [*answer.prose(position, lines[0][0]), answer.table(lines)]
        position = lines[-1][1]
    return [*blocks, *answer.prose(position, len(text))]


class _Answer:
    def __init__(self, text: str, figures: Sequence[FigureMark], findings: Sequence[FindingMark]) -> None:
        self.text = text
        marks: list[tuple[int, int, str | None, int | None, str | None]] = [
            *((each["start"], each["end"], each["class"], number, None) for number, each in enumerate(figures, 1)),
            *((each["start"], each["end"], None, None, each["category"]) for each in findings),
        ]
        self.marks = sorted(marks, key=lambda mark: mark[0])

    def tables(self) -> Iterator[list[Span]]:
        """The lines of each Markdown table: a head, a rule of dashes, and any rows."""
        lines, index = [line.span() for line in _LINE.finditer(self.text)], 0
        while index < len(lines) - 1:
            head, rule = lines[index : index + 2]
            if self._has_bar(head) and self._has_bar(rule) and self._is_rule(rule):
                table = list(takewhile(self._has_bar, (lines[each] for each in range(index, len(lines)))))
                yield table
                index += len(table)
            else:
                index += 1

    def prose(self, start: int, end: int) -> list[Prose]:
        start, end = self._trimmed(start, end, "\r\n")
        return [Prose(self._pieces(start, end))] if start < end else []

    def table(self, lines: list[Span]) -> Table:
        head, _, *rows = [[self._pieces(*cell) for cell in self._cells(line)] for line in lines]
        numeric = {column for row in rows for column, cell in enumerate(row) if len(cell) == 1 and cell[0].figure}
        drawn = [[Cell(cell, column in numeric) for column, cell in enumerate(row)] for row in (head, *rows)]
        return Table(drawn[0], drawn[1:])

    def _has_bar(self, line: Span) -> bool:
        return bool(_BAR.search(self.text, *line))

    def _is_rule(self, line: Span) -> bool:
        cells = self._cells(line)
        return bool(cells) and all(_RULE.fullmatch(self.text, *cell) for cell in cells)

    def _cells(self, line: Span) -> list[Span]:
        edges = [line[0] - 1, *(bar.start() for bar in _BAR.finditer(self.text, *line)), line[1]]
        cells = [self._trimmed(left + 1, right, " \t\r") for left, right in pairwise(edges)]
        outer = (0, len(cells) - 1)
        return [(start, end) for index, (start, end) in enumerate(cells) if start < end or index not in outer]

    def _trimmed(self, start: int, end: int, blanks: str) -> Span:
        rest = self.text[start:end].lstrip(blanks)
        return end - len(rest), end - len(rest) + len(rest.rstrip(blanks))

    def _pieces(self, start: int, end: int) -> list[Piece]:
        """A mark that runs past either end is cut there, so that each character is drawn once."""
        pieces = []
        for index in range(max(bisect_right(self.marks, start, key=lambda mark: mark[0]) - 1, 0), len(self.marks)):
            first, last, figure, number, finding = self.marks[index]
            if first >= end:
                break
            if (first := max(first, start)) < (last := min(last, end)):
                pieces += [Piece(self.text[start:first]), Piece(self.text[first:last], figure, number, finding)]
                start = last
        return [piece for piece in (*pieces, Piece(self.text[start:end])) if piece.text]
