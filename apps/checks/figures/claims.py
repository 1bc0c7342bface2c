"""What the words around a figure say about it, its column above all."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from itertools import takewhile

from apps.checks.figures.grid import Grid, Selection
from apps.checks.figures.layout import Sentence
from apps.checks.figures.names import Mention
from apps.checks.figures.numerals import Numeral
from apps.checks.figures.words import FUNCTION_WORDS, LINKS, Text, lexicon, stem

_ENDS_UNIT = lexicon("a an and or but while with to per than versus vs against of off as")
_UNITS = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "hr": "hour", "hrs": "hour"}
_TIMES = frozenset(_UNITS.values())
# These say how a column was worked out, which a writer need not repeat.
_AGGREGATING = lexicon("total sum average mean median max min count num n")
# How many words on either side bear on a figure. The bound keeps a sentence that never ends linear.
_REACH = 16


@dataclass(slots=True)
class Claim:
    numeral: Numeral
    before: str
    after: str
    context: list[str]
    # Stems that may name its column: those right after it or over it in a table, those that lead up to it, and the
    # rest of its clause.
    unit: tuple[str, ...]
    lead: tuple[str, ...]
    tail: tuple[str, ...]
    text: Text
    # The words of its sentence, and the text's figures and names by their first word.
    sentence: range
    numerals: Container[int]
    mentions: Mapping[int, Mention]
    # The rows that the figure is said to be about; any of them will do.
    subjects: tuple[Selection, ...] = ()
    # Every row that the sentence names, and the rows lately under discussion, the nearest first.
    named: tuple[Selection, ...] = ()
    nearby: tuple[Selection, ...] = ()
    # Set off against the subject, as in "against 40" or "the next has 40", or far from its name: it may be any row's.
    contrasted: bool = False
    # The word after the last name or pronoun, and whether that was "he" or "she", which stands for one row.
    anchor: int = 0
    personal: bool = False
    # What joins it to the next figure, if the two are a pair: "-", "of" or "for".
    joint: str = ""
    # Its unit, or the one that it takes over from the figure before.
    measured_in: str = ""
    _columns: dict[Grid, list[int]] = field(default_factory=dict)

    @property
    def reach(self) -> range:
        start, stop = self.numeral.first - _REACH, self.numeral.last + 1 + _REACH
        return range(max(self.sentence.start, start), min(self.sentence.stop, stop))

    @property
    def in_points(self) -> bool:
        return not {"point", "pt", "pp"}.isdisjoint(self.unit[:2])

    def clause(self) -> dict[int, bool]:
        """The words from the last figure to the end of this one's unit, each with whether it is part of a name."""
        first, last = self.numeral.first, self.numeral.last
        start = next(
            (i + 1 for i in range(first - 1, self.reach.start - 1, -1) if i in self.numerals), self.reach.start
        )
        clause, named_until = {}, -1
        for i in (*range(start, first), *range(last + 1, last + 1 + min(len(self.unit), len(self.tail)))):
            named_until = self.mentions[i].last if i in self.mentions else named_until
            clause[i] = i <= named_until
        return clause

    def names(self, grid: Grid, column: int) -> bool:
        """Whether the text gives a whole title of the column and no more: "5 units" is not the "unit cost"."""
        in_full = any(title.issubset(self.unit + self.lead) for title in grid.titles[column])
        return in_full and not self.is_qualified(grid)

    def columns(self, grid: Grid) -> list[int]:
        """The measures that the text names and that could hold a figure of this shape, the best fit first."""
        if grid not in self._columns:
            self._columns[grid] = self._find_columns(grid)
        return self._columns[grid]

    def columns_in_tail(self, grid: Grid) -> list[int]:
        return self._narrowed(grid, grid.columns_named(self.tail), self.tail)

    def is_doubtful(self, grid: Grid) -> bool:
        """Whether the words give only part of a column's title."""
        plural = not self.tail and self.text.words[self.numeral.first - 1].endswith("s")
        timed = not _TIMES.isdisjoint(self.unit[:2])
        return bool(self.tail or plural) and not timed and not self.names_any(grid)

    def names_any(self, grid: Grid) -> bool:
        return any(self.names(grid, column) for column in self.columns(grid))

    def columns_in_reach(self, grid: Grid) -> list[int]:
        return grid.columns_named(tuple(map(stem, self.text.words[self.reach.start : self.reach.stop])))

    def _narrowed(self, grid: Grid, columns: list[int], words: tuple[str, ...]) -> list[int]:
        """Where a column is called "orders", so are no "late orders", unless the sentence speaks of them."""
        if len(columns) < 2 or not any(title.issubset(words) for title in grid.titles[columns[0]]):
            return columns
        said = _AGGREGATING.union(map(stem, self.text.words[self.reach.start : self.reach.stop]))
        return [c for c in columns if any(title <= said or len(title & said) > 1 for title in grid.titles[c])]

    def _find_columns(self, grid: Grid) -> list[int]:
        # A label's word ends the search only right after the figure, and not in "across all sites".
        unit = self.unit[:2] if self.unit and self.unit[-1] in grid.label_words else self.unit
        words = self.lead if grid.columns_by_word.keys().isdisjoint(unit) else unit
        named = self._narrowed(grid, grid.columns_named(words), words)
        # A plural is the noun that is counted: in "over 5 sites weight rose", 5 is no weight.
        if not named or (self.after.endswith("s") and stem(self.after) in grid.label_words):
            return []
        if self.numeral.form != "plain":
            return [column for column in named if column in grid.proportions]
        return named if self.numeral.step >= 1 else [column for column in named if column not in grid.whole]

    def is_qualified(self, grid: Grid) -> bool:
        """Whether another word comes before the column's name: "24 unused seats" need not be the seats column."""
        titles = (grid.words[column] for column in self.columns(grid)[:1])
        return any(not title.isdisjoint(self.unit) and self.unit[0] not in title for title in titles)


def read_claim(
    text: Text, sentence: Sentence, numeral: Numeral, numerals: Container[int], names: Mapping[int, Mention]
) -> Claim:
    """`numerals` and `names` hold the indexes of the words at which those begin."""
    words, span, following = text.words, sentence.words, numeral.last + 1
    opening = numeral.first - numeral.hedge_words
    if sentence.headings:
        heading = sentence.headings[numeral.first]
        unit, lead = words[heading.start : heading.stop], words[span.start : min(span.start + 3, numeral.first)]
        context, tail = unit + lead, []
    else:
        stop, end = following, min(following + 6, span.stop)
        while stop < end and stop not in numerals and (text.gaps[stop] == " " or not text.pauses_before(stop)):
            stop += 1
        tail = [numeral.symbol] * bool(numeral.symbol) + ["per"] * text.gaps[following].endswith("/")
        tail += words[following:stop]
        unit = list(takewhile(lambda word: word not in _ENDS_UNIT, tail[:3]))
        if unit and unit[0] in _UNITS:
            unit.append(_UNITS[unit[0]])
        lead = _lead(text, range(max(span.start, opening - 5), opening), numerals, names)
        context = words[max(span.start, opening - 10) : opening] + words[numeral.first : min(span.stop, following + 7)]
        context += tail[:1]
    before = "" if opening <= span.start else words[opening - 1]
    after = tail[0] if tail else ""
    stems = tuple(map(stem, unit)), tuple(map(stem, lead)), tuple(map(stem, tail))
    return Claim(numeral, before, after, context, *stems, text, span, numerals, names, measured_in=stem(after))


def _lead(text: Text, approach: range, numerals: Container[int], names: Container[int]) -> list[str]:
    """The term joined to the figure by nothing but links: "weight of 40", "Net weight: 40", "weight was 40"."""
    words, gaps = text.words, text.gaps
    for index in reversed(approach):
        if "," in gaps[index + 1] or ")" in gaps[index + 1] or index in numerals or index - 1 in numerals:
            break
        if words[index] not in LINKS and index not in names:
            compound = gaps[index] == " " and words[index - 1] not in FUNCTION_WORDS and index - 2 not in numerals
            return [] if words[index] in FUNCTION_WORDS else words[index - compound : index + 1]
    return []
