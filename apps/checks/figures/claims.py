"""Work out what the text says each figure is: of which rows, and in which column."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, product

from apps.checks.figures.grid import Grid, Selection
from apps.checks.figures.layout import Sentence, sentences
from apps.checks.figures.names import Axis, Mention
from apps.checks.figures.numerals import Numeral
from apps.checks.figures.words import FUNCTION_WORDS, LINKS, Text, lexicon, stem

# How many names bear on one figure. The bound keeps a sentence that never ends linear.
REACH = 8

_PRONOUNS = lexicon("it its he his she her they their that this")
_OWNING = lexicon("in for on from at by during is are was were")
_COMPARING = lexicon("than times behind of over above below unlike versus vs")
_EXCLUDING = lexicon("after outside excluding except besides without")
_CONTRASTING = lexicon(
    "than against versus vs compared compares not beat next other others rest another remaining previous"
)
_ENDS_UNIT = lexicon("a an and or but while with to per than versus vs against of off as")
_PAUSES = frozenset(",;:()|.!?\n—–")


@dataclass(slots=True)
class Claim:
    numeral: Numeral
    # The rows that the figure is said to be about; any of them will do.
    subjects: tuple[Selection, ...]
    # Other rows under discussion, the nearest first.
    nearby: tuple[Selection, ...]
    # Every row that the sentence names.
    named: tuple[Selection, ...]
    # Stems that may name its column: those that follow it or head it, and those that lead up to it.
    unit: list[str]
    lead: list[str]
    context: list[str]
    before: str
    after: str
    # Set off against the subject, as in "against 40" or "the next has 40", so that it may be another row's.
    contrasted: bool

    def columns(self, grid: Grid) -> list[int]:
        """The columns that the text names and that could hold a figure of this shape, the best fit first."""
        numeral, known = self.numeral, grid.columns_by_word.keys()
        words = self.lead if known.isdisjoint(self.unit) else self.unit
        if self.after.endswith("s") and stem(self.after) in known:
            # A plural is the noun that is counted: "5 sites" says nothing of a column named next.
            words = words if set(grid.columns_named([stem(self.after)])) & set(grid.measures) else []
        named = grid.columns_named(words)
        if numeral.form != "plain":
            return [column for column in named if column in grid.proportions]
        return [
            column for column in named if column in grid.measures and (numeral.step >= 1 or column not in grid.whole)
        ]


class _Focus:
    """Whom the text is talking about, as it goes along."""

    def __init__(self) -> None:
        self.current: dict[Axis, list[Selection]] = {}
        self.recent: tuple[Selection, ...] = ()
        # Once a figure has been given for the current names, the next name replaces them.
        self.answered: set[Axis] = set()

    def hear(self, mention: Mention, joins: bool = False) -> None:
        if not joins and mention.rows:
            grids = {axis[0] for axis in mention.rows}
            for axis in [axis for axis in self.answered if axis in mention.rows or axis[0] not in grids]:
                self.answered.remove(axis)
                del self.current[axis]
        for axis, rows in mention.rows.items():
            self.current[axis] = [*self.current.pop(axis, [])[1 - REACH :], rows]
        self.notice(mention)

    def notice(self, mention: Mention) -> None:
        self.recent = tuple(dict.fromkeys((*mention.rows.values(), *self.recent)))[:REACH]

    def begin(self, carried: Iterable[Mention]) -> None:
        self.current, self.answered = {}, set()
        for mention in carried:
            self.hear(mention)

    def subjects(self) -> tuple[Selection, ...]:
        self.answered = set(self.current)
        by_grid: dict[Grid, list[Selection]] = {}
        for (grid, _, _), choices in reversed(self.current.items()):
            if grid in by_grid:
                overlaps = (both for a, b in product(by_grid[grid], choices) if (both := a & b).rows)
                choices = list(islice(overlaps, REACH)) or by_grid[grid]
            by_grid[grid] = choices
        return tuple(dict.fromkeys(rows for choices in by_grid.values() for rows in choices))


def read_claims(
    text: Text, numerals: Sequence[Numeral], mentions: Sequence[Mention], asked: Iterable[Mention]
) -> Iterator[list[Claim]]:
    """The claims of each sentence that has any."""
    focus = _Focus()
    for mention in asked:
        focus.hear(mention)
    mention_at = {mention.first: mention for mention in mentions}
    numeral_at = {numeral.first: numeral for numeral in numerals}
    places = sorted(mention_at.keys() | numeral_at.keys())
    title: list[Mention] = []
    for sentence in sentences(text):
        span = sentence.words
        here = places[bisect_left(places, span.start) : bisect_left(places, span.stop)]
        if text.words[span.start] not in _PRONOUNS:
            focus.begin(title if sentence.bulleted else ())
        focus.answered = set(focus.current)
        if claims := _Reader(text, sentence, mention_at, numeral_at).read(here, focus):
            yield claims
        # A line that is little more than a name heads the bullets under it.
        if not claims or not sentence.bulleted:
            title = [mention_at[i] for i in here if i in mention_at] if not claims and len(span) <= 4 else []


@dataclass(slots=True)
class _Reader:
    text: Text
    sentence: Sentence
    mention_at: dict[int, Mention]
    numeral_at: dict[int, Numeral]

    def read(self, places: list[int], focus: _Focus) -> list[Claim]:
        words, claims, heard = self.text.words, [], set()
        mentions = [self.mention_at[place] for place in places if place in self.mention_at]
        named = tuple(dict.fromkeys(rows for mention in mentions for rows in mention.rows.values()))[:REACH]
        since = self.sentence.words.start
        for place in places:
            if (mention := self.mention_at.get(place)) and place not in heard:
                link = self._link(place)
                if link in _EXCLUDING:
                    focus.notice(mention)
                else:
                    focus.hear(mention, joins=link in _COMPARING)
                since = mention.last + 1
            if (numeral := self.numeral_at.get(place)) and not self._numbers_a_line(numeral):
                for owner in self._owners(numeral):
                    focus.hear(owner)
                    heard.add(owner.first)
                claims.append(self._claim(numeral, focus, named, words[max(since, place - 6) : place]))
                since = numeral.last + 1
        for claim, following in pairwise(claims):
            dashed = "-" in self.text.gaps[claim.numeral.last + 1] and following.numeral.first - claim.numeral.last <= 2
            if dashed and not self.sentence.headings:
                claim.unit = following.unit
        if "respectively" in words[self.sentence.words.start : self.sentence.words.stop]:
            _pair_off(claims)
        return claims

    def _link(self, index: int) -> str:
        """The word that leads to a name."""
        index -= self.text.words[index - 1] == "the"
        return self.text.words[index - 1] if _PAUSES.isdisjoint(self.text.gaps[index]) else ""

    def _numbers_a_line(self, numeral: Numeral) -> bool:
        heading = self.sentence.headings.get(numeral.first)
        untitled = heading is not None and self.text.words[heading.start : heading.stop] in ([], ["rank"], ["no"])
        return untitled and numeral.bare and numeral.first == self.sentence.words.start

    def _owners(self, numeral: Numeral) -> Iterator[Mention]:
        """Names that claim the figure from above, in a table's heading, or from behind: "40 units in Oslo"."""
        if self.sentence.headings:
            yield from (self.mention_at[i] for i in self.sentence.headings[numeral.first] if i in self.mention_at)
            return
        words, gaps, last = self.text.words, self.text.gaps, numeral.last
        index = last + 1
        if (mention := self.mention_at.get(index)) and "(" in gaps[index] and ")" in gaps[mention.last + 1]:
            yield mention
        while index <= last + 4 and self._runs_on(index) and words[index] not in _ENDS_UNIT:
            if mention := self.mention_at.get(index):
                if words[mention.last + 1] == "s" or not (self._link(index) in _OWNING or index == last + 1):
                    return
                yield mention
                index = last = mention.last
            index += 1

    def _runs_on(self, index: int) -> bool:
        return (
            index < self.sentence.words.stop
            and index not in self.numeral_at
            and _PAUSES.isdisjoint(self.text.gaps[index])
        )

    def _claim(self, numeral: Numeral, focus: _Focus, named: tuple[Selection, ...], approach: list[str]) -> Claim:
        words, span = self.text.words, self.sentence.words
        context = words[max(span.start, numeral.first - 10) : min(span.stop, numeral.last + 8)]
        if self.sentence.headings:
            heading = self.sentence.headings[numeral.first]
            unit, lead = words[heading.start : heading.stop], words[span.start : min(span.start + 3, numeral.first)]
            context = unit + lead
        else:
            unit, lead = self._unit(numeral), self._lead(numeral)
        contrasted = not _CONTRASTING.isdisjoint(approach) or approach[-2:] in (["up", "from"], ["down", "from"])
        unit, lead = [stem(word) for word in unit], [stem(word) for word in lead]
        return Claim(
            numeral,
            focus.subjects(),
            focus.recent,
            named,
            unit,
            lead,
            context,
            words[numeral.first - 1],
            words[numeral.last + 1],
            contrasted,
        )

    def _unit(self, numeral: Numeral) -> list[str]:
        words, stop = self.text.words, numeral.last + 1
        while stop <= numeral.last + 3 and self._runs_on(stop) and words[stop] not in _ENDS_UNIT:
            stop += 1
        return words[numeral.last + 1 : stop]

    def _lead(self, numeral: Numeral) -> list[str]:
        """The word joined to the figure by nothing but links: "weight of 40", "Weight: 40", "weight was 40"."""
        words, gaps = self.text.words, self.text.gaps
        for index in range(numeral.first - 1, max(self.sentence.words.start, numeral.first - 5) - 1, -1):
            if (
                "," in gaps[index + 1]
                or ")" in gaps[index + 1]
                or index - 1 in self.numeral_at
                or index in self.numeral_at
            ):
                break
            if words[index] not in LINKS and index not in self.mention_at:
                if words[index] in FUNCTION_WORDS:
                    break
                compound = gaps[index] == " " and words[index - 1] not in FUNCTION_WORDS
                return words[index - compound : index + 1]
        return []


def _pair_off(claims: list[Claim]) -> None:
    """Reads "A and B have 1 and 2, respectively"."""
    subjects = claims[-1].subjects
    sharing = [claim for claim in claims if claim.subjects == subjects]
    if len(sharing) == len(subjects):
        for claim, subject in zip(sharing, subjects, strict=True):
            claim.subjects = (subject,)
