"""From an answer to its figures: read the numbers, find the names, bind one to the other, judge."""

from collections.abc import Iterable, Iterator, Sequence

from apps.checks.figures.binding import bind
from apps.checks.figures.figure import Figure
from apps.checks.figures.grid import Grid
from apps.checks.figures.names import Mention, Names
from apps.checks.figures.numerals import Numeral, read_numerals
from apps.checks.figures.verdicts import Judge
from apps.checks.figures.words import CURRENCIES, FUNCTION_WORDS, MONTHS, YEARS, Text, lexicon, stem
from apps.checks.sources import Passage, Source, Table

_DATING = lexicon("the in for of during since our your its their s")
_DATING_NEARBY = lexicon("year years fiscal fy calendar quarter q1 q2 q3 q4 h1 h2 date dated period")
_DATING_NEARBY |= lexicon("began begins started starts opened ended ends cover covers exclude excludes excluding")
_DATING_NEARBY |= {*MONTHS, *(month[:3] for month in MONTHS)}
_RELATING = lexicon("from until till through throughout before after early mid late than versus vs against like")
_LEADING_TO_AMOUNT = lexicon("is are was were has have had about only just")
_AMOUNTING = lexicon("came come comes amounts amounted rose fell grew dropped total sum average")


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
    numerals = list(_measuring(text, numerals, mentions, grids, asking))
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


def _measuring(
    text: Text, numerals: list[Numeral], mentions: list[Mention], grids: list[Grid], question: Text
) -> Iterator[Numeral]:
    """Drops what only the sources can tell from a figure: part of a name, a year, the "two" of "the other two"."""
    in_names = {index for mention in mentions for index in range(mention.first, mention.last + 1)}
    measures = {word for grid in grids for column in grid.measures for word in grid.words[column]}
    known_years = YEARS.intersection(question.words).union(*(grid.columns_by_word for grid in grids))
    for numeral in numerals:
        if (numeral.bare or numeral.spelled) and numeral.first in in_names:
            continue
        after = text.words[numeral.last + 1] if text.gaps[numeral.last + 1] == " " else ""
        if numeral.spelled and numeral.value < 20 and numeral.form == "plain":
            if stem(after) in measures:
                yield numeral
        elif numeral.bare and 1900 <= numeral.value <= 2100:
            counts = after in CURRENCIES or (after != stem(after) and stem(after) in measures)
            counts = counts and text.words[numeral.first - 1] not in _DATING
            known = text.words[numeral.first] in known_years
            if counts or (not known and _is_amount(text, numeral.first, after, measures)):
                yield numeral
        else:
            yield numeral


def _is_amount(text: Text, i: int, after: str, measures: set[str]) -> bool:
    """Whether a number that could be a year stands where an amount would, with no word to date it."""
    lead, following = text.words[max(0, i - 4) : i], text.words[i + 1 : i + 3]
    if not lead or not _DATING_NEARBY.isdisjoint(lead[-2:]) or "year" in lead:
        return False
    # One of a span or a list of years.
    if any(
        YEARS.intersection([w for w in side if w not in ("to", "and", "or")][:1]) for side in (lead[::-1], following)
    ):
        return False
    if text.pauses_before(i):
        return text.gaps[i].strip(" *") == ":" and not after
    if lead[-1] in ("of", "to", "at"):
        return any(word in _AMOUNTING or (lead[-1] != "of" and stem(word) in measures) for word in lead[-2:])
    # A singular noun is dated by the number before it, as in "strong 2019 growth"; a plural is counted.
    dates_a_noun = after and after == stem(after) and after not in FUNCTION_WORDS
    is_verb = lead[-1] not in FUNCTION_WORDS and lead[-1] not in _RELATING | _DATING
    return not dates_a_noun and (is_verb or lead[-1] in _LEADING_TO_AMOUNT)
