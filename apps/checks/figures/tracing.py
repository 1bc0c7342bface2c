"""From an answer to its figures: read the numbers, find the names, bind one to the other, judge."""

from collections.abc import Iterable, Iterator, Sequence

from apps.checks.figures.binding import bind
from apps.checks.figures.figure import Figure
from apps.checks.figures.grid import Grid
from apps.checks.figures.names import Mention, Names
from apps.checks.figures.numerals import Numeral, read_numerals
from apps.checks.figures.verdicts import Judge
from apps.checks.figures.words import Text, lexicon, stem
from apps.checks.sources import Passage, Source, Table

_DATING = lexicon("the in for of during since our your its their s")


def trace(answer: str, question: str, sources: Sequence[Source], skip: Sequence[tuple[int, int]] = ()) -> list[Figure]:
    """The answer's figures in text order. `skip` holds sorted spans in which there are none."""
    text, asking = Text(answer), Text(question)
    numerals = list(_outside(read_numerals(text), skip))
    if not numerals:
        return []
    grids = [Grid(i, table) for i, table in enumerate(sources) if isinstance(table, Table) and table.columns]
    passages = {i: passage.text for i, passage in enumerate(sources) if isinstance(passage, Passage)}
    names = Names(grids, (text, asking))
    mentions = list(names.mentions(text))
    numerals = list(_measuring(text, numerals, mentions, grids))
    judge = Judge(grids, passages, asking, only_figure=len(numerals) == 1)
    sentences = bind(text, numerals, mentions, names.mentions(asking))
    return [figure for claims in sentences for figure in judge.sentence(claims)]


def _outside(numerals: Iterable[Numeral], spans: Sequence[tuple[int, int]]) -> Iterator[Numeral]:
    index = 0
    for numeral in numerals:
        while index < len(spans) and spans[index][1] <= numeral.start:
            index += 1
        if index == len(spans) or spans[index][0] >= numeral.end:
            yield numeral


def _measuring(text: Text, numerals: list[Numeral], mentions: list[Mention], grids: list[Grid]) -> Iterator[Numeral]:
    """Drops what only the sources can tell from a figure: part of a name, a year, the "two" of "the other two"."""
    in_names = {index for mention in mentions for index in range(mention.first, mention.last + 1)}
    measures = {word for grid in grids for column in grid.measures for word in grid.words[column]}
    for numeral in numerals:
        if (numeral.bare or numeral.spelled) and numeral.first in in_names:
            continue
        after = text.words[numeral.last + 1] if text.gaps[numeral.last + 1] == " " else ""
        if numeral.spelled and numeral.value < 20 and numeral.form == "plain":
            if stem(after) in measures:
                yield numeral
        elif numeral.bare and 1900 <= numeral.value <= 2100:
            if after != stem(after) and stem(after) in measures and text.words[numeral.first - 1] not in _DATING:
                yield numeral
        else:
            yield numeral
