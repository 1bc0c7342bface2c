"""Bind each figure to the rows that the text says it is about."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from apps.checks.figures.claims import Claim, read_claim
from apps.checks.figures.focus import REACH, Focus
from apps.checks.figures.layout import Sentence, sentences
from apps.checks.figures.names import Mention
from apps.checks.figures.numerals import Numeral
from apps.checks.figures.words import PRONOUNS, Text, lexicon, stem

# How many words may follow a name, or another figure, before the subject is in doubt.
_NEAR_NAME, _NEAR_FIGURE = 12, 2
# Larger numbers do not match a cell by chance, so each half of a pair can stand alone.
_SMALL = 200

_OWNING = lexicon("per in for on from at by during is are was were")
_COMPARING = lexicon("than times behind of over above below unlike versus vs")
_EXCLUDING = lexicon("after behind outside excluding except besides without non")
_CONTRASTING = lexicon("than against versus vs compared compares not beat between range ranges ranging")
_TURNING = lexicon("but while whereas")
_OTHER = lexicon("next other others rest another remaining previous")
_MAY_CONTRAST = _CONTRASTING | _TURNING | _OTHER | {"up", "down"}
_BEING = lexicon("is are was were comes came come")
_INTRODUCING = lexicon("the a an and or")
_PERSONAL = lexicon("he she his her")
_IN_TURN = lexicon("respectively respectivement respectivamente")
_PARTING = lexicon("and or but while with to than versus vs against of off as")


def bind(
    text: Text, numerals: Sequence[Numeral], mentions: Sequence[Mention], asked: Iterable[Mention]
) -> Iterator[list[Claim]]:
    """The claims of each sentence that has any."""
    focus = Focus()
    for mention in asked:
        focus.hear(mention)
    mention_at = {mention.first: mention for mention in mentions}
    numeral_at = {numeral.first: numeral for numeral in numerals}
    places = sorted(mention_at.keys() | numeral_at.keys())
    title: list[Mention] = []
    claims: list[Claim] = []
    for sentence in sentences(text):
        span = sentence.words
        here = places[bisect_left(places, span.start) : bisect_left(places, span.stop)]
        if text.words[span.start] not in PRONOUNS:
            focus.begin(title if sentence.bulleted else ())
        focus.answered = set(focus.current)
        # After a sentence about several rows, "that" may stand for any of them or for all.
        vague = text.words[span.start] in ("that", "this") and len({claim.subjects for claim in claims}) > 1
        if claims := _Reader(text, sentence, mention_at, numeral_at).read(here, focus, vague) if here else []:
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

    def read(self, places: list[int], focus: Focus, drifted: bool) -> list[Claim]:
        claims: list[Claim] = []
        mentions = [self.mention_at[place] for place in places if place in self.mention_at]
        named = tuple({rows: None for mention in mentions for rows in mention.rows.values()})[:REACH]
        since = anchor = self.sentence.words.start
        words, personal = self.text.words, False
        owners: list[Mention] = []
        for place in places:
            if (mention := self.mention_at.get(place)) and mention not in owners:
                if (link := self._link(place)) in _EXCLUDING:
                    focus.notice(mention)
                else:
                    focus.hear(mention, joins=link in _COMPARING)
                since = anchor = mention.last + 1
                drifted = personal = False
            if (numeral := self.numeral_at.get(place)) and not self._numbers_a_line(numeral):
                if not _PERSONAL.isdisjoint(words[since:place]):
                    since = anchor = max(i for i in range(since, place) if words[i] in _PERSONAL) + 1
                    focus.recall()
                    drifted, personal = False, True
                approach = range(since, place - numeral.hedge_words)
                # What a table's heading names holds for its own column only.
                local = Focus(dict(focus.current), focus.recent) if self.sentence.headings else focus
                for owner in (owners := list(islice(self._owners(numeral), REACH))):
                    local.hear(owner)
                claim = read_claim(self.text, self.sentence, numeral, self.numeral_at, self.mention_at)
                claim.subjects, claim.named, claim.nearby = local.subjects(), named, local.recent
                focus.recent = local.recent
                claim.anchor, claim.personal = anchor, personal
                drifted = drifted or (not self.sentence.headings and self._strays(claim, approach))
                claim.contrasted = not owners and (drifted or self._contrasts(approach, since == anchor))
                claims.append(claim)
                since = numeral.last + 1
        self._read_together(claims)
        return claims

    def _read_together(self, claims: list[Claim]) -> None:
        for claim, following in pairwise(() if self.sentence.headings else claims):
            following.measured_in = following.measured_in or claim.measured_in
            # The ends of a range share what is said of either.
            if following.numeral.first - claim.numeral.last <= 2:
                following.contrasted |= claim.contrasted and claim.subjects == following.subjects
                if joint := self._joint(claim.numeral, following.numeral):
                    claim.unit = following.unit
                    small = all(each.numeral.bare and each.numeral.value < _SMALL for each in (claim, following))
                    claim.joint = joint if small else ""
        if len(claims) > 1 and len(claims[-1].subjects) > 1:
            self._deal(claims)

    def _deal(self, claims: list[Claim]) -> None:
        """Gives a list of names one figure each: "Oslo and Lima took 40 and 35"."""
        subjects, words = claims[-1].subjects, self.text.words
        sharing = [claim for claim in claims if claim.subjects == subjects]
        said = words[self.sentence.words.start : self.sentence.words.stop]
        told = not _IN_TURN.isdisjoint(said) or said[-3:] == ["in", "that", "order"]
        joins = (words[a.numeral.last + 1 : b.numeral.first] for a, b in pairwise(sharing))
        if told or (
            not sharing[0].contrasted and all(join in ([], ["and"]) for join in joins) and not sharing[0].joint
        ):
            by_grid = [[rows for rows in subjects if rows.grid is grid] for grid in {rows.grid: 0 for rows in subjects}]
            if lists := [each for each in by_grid if len(each) == len(sharing)]:
                for claim, dealt in zip(sharing, zip(*lists, strict=True), strict=True):
                    claim.subjects, claim.contrasted = dealt, False

    def _opens_a_pair(self, numeral: Numeral) -> bool:
        ahead = (self.numeral_at.get(numeral.last + step) for step in (1, 2))
        return any(self._joint(numeral, following) for following in ahead if following)

    def _joint(self, first: Numeral, second: Numeral) -> str:
        if {gap.strip() for gap in self.text.gaps[first.last + 1 : second.first + 1]} - {"-", "–"}:
            return ""
        between = self.text.words[first.last + 1 : second.first]
        return "-" if between in ([], ["to"]) else between[0] if between[0] in ("of", "for") else ""

    def _link(self, index: int) -> str:
        """The word that leads to a name."""
        index -= self.text.words[index - 1] == "the"
        return self.text.words[index - 1] if not self.text.pauses_before(index) else ""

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
        while index < min(last + 5, self.sentence.words.stop):
            if (self.text.pauses_before(index) and gaps[index] != "–") or words[index] in _PARTING:
                return
            if mention := self.mention_at.get(index):
                if words[mention.last + 1] == "s" or not (self._link(index) in _OWNING or index == last + 1):
                    return
                yield mention
                index = last = mention.last
            elif index in self.numeral_at:
                return
            index += 1

    def _contrasts(self, approach: range, from_subject: bool) -> bool:
        words = self.text.words[max(approach.start, approach.stop - 8) : approach.stop]
        if _MAY_CONTRAST.isdisjoint(words):
            return False
        # "Oslo more than doubled, from 20" has come back to Oslo.
        if (
            from_subject
            and "than" in words
            and words[-1] in ("from", "to")
            and "," in self.text.gaps[approach.stop - 1]
        ):
            return False
        if not _CONTRASTING.isdisjoint(words) or words[-2:] in (["up", "from"], ["down", "from"]):
            return True
        if not _TURNING.isdisjoint(words):
            # In "but costs 40" the subject stays.
            turn = next(i for i in reversed(approach) if self.text.words[i] in _TURNING)
            if not self.text.words[turn + 1].endswith(("s", "ed", "ing")) or self.text.written[turn + 1].istitle():
                return True
        # "Oslo is next with 40" speaks of Oslo.
        described = from_subject and self.text.words[approach.start] in _BEING
        described = described and words[-1:] in (["with"], ["at"], ["next"])
        return not described and not _OTHER.isdisjoint(words)

    def _strays(self, claim: Claim, between: range) -> bool:
        """Whether the words since the last name or figure could bring in a row that the table calls something else."""
        if between.start == self.sentence.words.start or between.start - 1 not in self.numeral_at:
            return len(between) > _NEAR_NAME
        if len(between) <= _NEAR_FIGURE:
            return False
        unnamed = not (self._opens_a_pair(claim.numeral) or any(claim.columns(rows.grid) for rows in claim.subjects))
        renamed = any(";" in self.text.gaps[i] or self._is_a_name(claim, i) for i in between)
        # "40 units sold for $90" brings in nobody.
        brief = len(between) <= 2 * _NEAR_FIGURE and not any(map(self.text.pauses_before, between))
        brief = brief and _INTRODUCING.isdisjoint(self.text.words[between.start : between.stop])
        return (unnamed and not brief) or renamed

    def _is_a_name(self, claim: Claim, index: int) -> bool:
        word = stem(self.text.words[index])
        return self.text.written[index][0].isupper() and all(word not in r.grid.columns_by_word for r in claim.subjects)
