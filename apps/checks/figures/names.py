"""Find where a text names rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from apps.checks.figures.cells import date_names
from apps.checks.figures.grid import Grid, Selection
from apps.checks.figures.words import FUNCTION_WORDS, MONTHS, Text, split, stem, stems

Name = tuple[str, ...]
# A column of a grid, with the part of it that a name fixes. Names on one axis are alternatives; two axes intersect.
Axis = tuple[Grid, int, str]

_LONGEST_NAME, _LONGEST_SHORTENED = 12, 5
_MOST_PARAPHRASED = 50
_ALSO_COMMON_WORDS = FUNCTION_WORDS | {"may", "march", *(month[:3] for month in MONTHS)}


class Mention(NamedTuple):
    first: int
    last: int
    rows: dict[Axis, Selection]


class Names:
    """The names of rows, kept only where all their words occur in `texts`."""

    def __init__(self, grids: Sequence[Grid], texts: Sequence[Text]) -> None:
        self._used = frozenset[str]().union(*(text.vocabulary for text in texts))
        written = set[str]().union(*(text.written for text in texts))
        # Part of a name must begin with no ordinary word: one that the texts never write in lower case.
        self._proper = self._used - _ALSO_COMMON_WORDS - written
        self._proper -= {word for word in self._proper if any(stem(word) in grid.columns_by_word for grid in grids)}
        self._capitals = {word.lower() for word in written if word.isupper() and len(word) > 1}
        self._rows: dict[Name, dict[Axis, list[int]]] = {}
        for grid in grids:
            for column, heading in enumerate(grid.table.columns):
                self._add(grid, column)
                # The 1 of a column called "site_1" is no figure, though it names no row.
                for pair in pairwise(split(heading.name)):
                    if pair[0].isalpha() and pair[1].isdecimal() and len(pair[1]) < 4:
                        self._rows.setdefault(pair, {})
        self._selections: dict[Name, dict[Axis, Selection]] = {}
        self._lengths: dict[str, set[int]] = {}
        for name in self._rows:
            self._lengths.setdefault(name[0], set()).add(len(name))

    def _add(self, grid: Grid, column: int) -> None:
        # A measure names rows only as the first column of a table with nothing but numbers, such as counts by size.
        if column in grid.measures and (column or len(grid.numbers) < len(grid.titles) or len(grid.table.rows) < 2):
            return
        rows_by_cell, numbers = defaultdict(list), grid.numbers.get(column)
        for index, row in enumerate(grid.table.rows):
            if isinstance(row[column], str) or (numbers and numbers[index] is not None):
                rows_by_cell[str(row[column])].append(index)
        rows_by_name: dict[tuple[str, Name], list[int]] = defaultdict(list)
        spell = self._number_names if column in grid.numbers else self._text_names
        for cell, rows in rows_by_cell.items():
            for part, name in spell(grid, column, cell):
                if self._used.issuperset(name):
                    rows_by_name[part, name] += rows
        # A whole name outranks a longer one that it begins, so it is stored last.
        for (part, name), rows in sorted(rows_by_name.items(), key=lambda item: item[0][0] != "short"):
            axis = grid, column, "" if part == "short" else part
            self._rows.setdefault(name, {})[axis] = rows

    def _text_names(self, grid: Grid, column: int, cell: str) -> Sequence[tuple[str, Name]]:
        if cell[:1].isdecimal() and (names := date_names(cell, grid.table.columns[column].name.rpartition(":")[2])):
            return names
        words = split(cell[:200])
        if self._capitals and (initials := _initials(cell, words)) in self._capitals:
            return [("", words), ("short", (initials,))]
        if len(words) == 1 and (plural := f"{words[0]}s") in self._used and words[0] not in grid.columns_by_word:
            return [("", words), ("short", (plural,))]
        if self._used.isdisjoint(words) or len(words) > _LONGEST_NAME:
            return ()
        starts = [i for i, word in enumerate(words) if word in self._proper] if len(words) <= _LONGEST_SHORTENED else ()
        parts = [words[i:j] for i in starts for j in range(i + 1, len(words) + (i > 0))]
        return [("", words), *(("short", part) for part in parts if part[-1] not in FUNCTION_WORDS)]

    def _number_names(self, grid: Grid, column: int, cell: str) -> Sequence[tuple[str, Name]]:
        words = split(grid.table.columns[column].name)
        if "year" in words or column not in grid.whole:
            return [("year" if "year" in words else "", (cell,))]
        names: list[Name] = [(word, cell) for word in words[-2:]]
        # Rows by size go by it, as the "3-day" of a column of days.
        if column in grid.measures:
            names += [(cell, word) for last in words[-1:] for word in {last, stem(last)}]
        return [("", name) for name in names]

    def _selected(self, name: Name) -> dict[Axis, Selection]:
        if name not in self._selections:
            axes = self._rows[name].items()
            self._selections[name] = {axis: axis[0].select(sorted(set(rows))) for axis, rows in axes}
        return self._selections[name]

    def mentions(self, text: Text) -> Iterator[Mention]:
        """The longest name at each place, in order."""
        words, free = text.words, 0
        for first in [index for index, word in enumerate(words) if word in self._lengths]:
            if first < free:
                continue
            for length in sorted(self._lengths[words[first]], reverse=True):
                name = tuple(words[first : first + length])
                ordinary = length == 1 and name[0] in _ALSO_COMMON_WORDS and _reads_as_ordinary(text, first)
                if name in self._rows and not ordinary:
                    free = first + len(name)
                    yield Mention(first, free - 1, self._selected(name))
                    break


def _initials(cell: str, words: Name) -> str:
    """The "UK" of "United Kingdom", and the "US" of "USA"."""
    return cell[:2].lower() if len(cell) == 3 and cell.isupper() else "".join(word[0] for word in words)


def _reads_as_ordinary(text: Text, index: int) -> bool:
    """Tells "in" and "In" from the code "IN", and "may" from the month."""
    return not text.written[index].isupper() if text.words[index] in FUNCTION_WORDS else text.written[index].islower()


def rows_asked_about(grid: Grid, question: Text) -> list[Selection]:
    """The few rows whose first cell shares most words with the question, which may paraphrase it."""
    asked, scored = set(map(stem, question.words)), []
    for index, row in enumerate(grid.table.rows[:_MOST_PARAPHRASED]):
        words = stems(row[0][:200]) if isinstance(row[0], str) else frozenset()
        if shared := len(words & asked):
            scored.append((-(shared**2) / len(words), index))
    return [grid.select((index,)) for _, index in sorted(scored)[:4]]
