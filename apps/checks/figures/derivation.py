"""Look for the arithmetic behind a figure.

Try enough sums and one will match any number. So candidates come in order of how closely the text points at them,
and a figure earns tries by its precision: "27%" gets a handful, "2,328.60" gets them all. Only a candidate of about
the figure's size uses up a try, since no other could have matched by luck.
"""

from collections.abc import Collection
from itertools import accumulate, combinations

from apps.checks.figures.arithmetic import candidates
from apps.checks.figures.claims import Claim
from apps.checks.figures.figure import Operation
from apps.checks.figures.grid import Term
from apps.checks.figures.operands import GATHERING, REMAINDER, Operands, Scene, is_of_a_group
from apps.checks.figures.words import lexicon, stem

CUES: dict[Operation, frozenset[str]] = {
    "sum": lexicon("total totals totalled totaled totalling totaling sum combined together overall altogether"),
    "average": lexicon("average averages averaged averaging avg mean typical"),
    "median": lexicon("median"),
    "share": lexicon("share make makes made making"),
    "difference": lexicon(
        "more less fewer by gap ahead behind lead margin difference change up down increase decrease higher lower "
        "longer shorter above below spread range apart within than percentage pp short"
    ),
    "ratio": lexicon("per each times ratio average apiece"),
}
_RISING = lexicon("more higher above ahead up rose rise grew increase increased climbed gain gained jump jumped")
_FALLING = lexicon("less fewer lower below behind off down fell fall dropped drop decrease decreased declined shrank")
_FALLING |= lexicon("decline dip dipped slipped")
# Tries earned for each value that the figure's precision tells apart, where the words call for the operation or not.
_CUED_RATE, _UNCUED_RATE = 0.3, 0.02
_FEWEST_TRIES, _BEYOND_CHANCE = 7, 300
_MOST_RUN_ROWS, _CLOSE = 24, 8
_ALL = lexicon("all whole across average")


def derive(scene: Scene, reads_as_cell: bool) -> Term | None:
    """A figure that `reads_as_cell` is derived only where the words call for arithmetic."""
    numeral, cued = scene.claim.numeral, _cued(scene, reads_as_cell)
    precision = numeral.value / (numeral.high - numeral.low) if numeral.value else 0
    uncued = 0 if reads_as_cell and precision < _BEYOND_CHANCE else precision * _UNCUED_RATE
    only = _demanded(scene)
    tries = {True: max(_FEWEST_TRIES, precision * _CUED_RATE), False: uncued}
    smallest, largest = numeral.low / 2, numeral.high * 2
    operands = Operands(scene, any_column="ratio" in cued or numeral.form != "plain")
    tried = set()
    for value, operation, terms in candidates(operands):
        if smallest <= abs(value) <= largest and only in (None, operation):
            if len(terms) == 2 and precision < _BEYOND_CHANCE and _goes_astray(scene, operation, *terms):
                continue
            likely = operation in cued and (len(terms) != 2 or _natural(scene, operation, *terms))
            allowed = likely or not reads_as_cell or (operation == "difference" and terms[0].rows is terms[-1].rows)
            if allowed and tries[likely] >= 1 and numeral.fits(value):
                first = terms[0]
                is_whole = len(terms) == 1 and first.operation == operation and first.value == value
                return first if is_whole else Term(value, operation, first.rows, first.column, terms)
            tries[likely] -= value not in tried
            tried.add(value)
            if tries[True] < 1 and tries[False] < 1:
                break
    return None if reads_as_cell or only else _run(operands, precision * _UNCUED_RATE)


def cues_in(words: Collection[str]) -> set[Operation]:
    return {operation for operation, cues in CUES.items() if not cues.isdisjoint(words)}


def _demanded(scene: Scene) -> Operation | None:
    """The one operation that the words leave room for: "a gap of 40", "across 24 countries"."""
    claim = scene.claim
    if claim.numeral.form != "plain" or claim.after in CUES["ratio"]:
        return None
    if claim.lead[-1:] in (("difference",), ("gap",)):
        return "difference"
    counted = claim.numeral.countable and claim.after != stem(claim.after) and not any(map(claim.columns, scene.grids))
    is_of_rows = counted and any(stem(claim.after) in grid.nouns for grid in scene.grids)
    return "count" if is_of_rows and claim.before in ("across", "all", "the", "are") else None


def _cued(scene: Scene, reads_as_cell: bool) -> set[Operation]:
    claim = scene.claim
    compared = {claim.before, claim.after} & (_RISING | _FALLING) or "than" in claim.tail[:2] or claim.before == "by"
    if claim.numeral.form == "plain" and claim.after in CUES["difference"] - {"by"}:
        return {"difference"}
    words, first = claim.text.words, claim.numeral.first
    one_in = claim.before == "in" and words[first - 2] in ("1", "one")
    implied: dict[Operation, bool] = {
        "count": True,
        "conversion": True,
        "product": claim.numeral.money and not reads_as_cell,
        "sum": not reads_as_cell,
        "difference": claim.numeral.signed or not reads_as_cell,
        "share": claim.after == "of" or not (compared or claim.numeral.signed),
        "growth": claim.after != "of",
        "ratio": claim.numeral.form == "multiple" or one_in or not {"a", "an"}.isdisjoint(claim.tail[:2]),
    }
    opening = first - claim.numeral.hedge_words
    near = words[max(0, opening - 4) : opening] + words[first : claim.numeral.last + 4]
    cued = cues_in(near if reads_as_cell else claim.context) | {
        operation for operation, holds in implied.items() if holds
    }
    return cued if claim.named else cued | scene.asked_for


def _natural(scene: Scene, operation: Operation, a: Term, b: Term) -> bool:
    """Whether a writer would combine these two without spelling it out."""
    claim, grid, other_grid = scene.claim, a.rows.grid, b.rows.grid
    peers = len(a.rows.rows) == len(b.rows.rows)
    stated = a in scene.others and b in scene.others
    if operation == "share":
        # One row is a share of another only where the text names that one.
        if peers and a.rows is not b.rows and a.column == b.column and grid is other_grid and not stated:
            return b.rows in (claim.named or scene.asked_rows()) and b.rows not in claim.subjects
        wholes = (other_grid.everything, a.rows, *(claim.named or scene.asked_rows()))
        if grid is not other_grid or b.rows in wholes or stated:
            return True
        return not peers and (b in scene.others or (a.rows & b.rows).rows == a.rows.rows)
    remainder = operation == "difference" and not REMAINDER.isdisjoint(claim.context)
    if not (peers or stated or remainder or operation == "ratio" or "average" in (a.operation, b.operation)):
        return a.rows in claim.named and b.rows in claim.named
    if grid is other_grid:
        alike = (a.column in grid.whole) == (b.column in grid.whole)
    else:
        alike = not grid.words[a.column].isdisjoint(other_grid.words[b.column])
    if operation == "ratio":
        return claim.numeral.form == "plain" or (peers and alike)
    if operation == "product":
        return not alike
    discussed = [term.column for term in scene.own or scene.others if term.rows.grid is grid]
    discussed = [column for column in discussed if claim.numeral.countable or column not in grid.whole]
    if discussed and len(grid.table.rows) > 1:
        return alike and not {a.column, b.column}.isdisjoint(
            discussed + grid.columns_named(tuple(map(stem, claim.context)))
        )
    return alike


def _goes_astray(scene: Scene, operation: Operation, a: Term, b: Term) -> bool:
    """Whether the words point at other operands: another base, the rows compared, or the column under discussion."""
    claim, grid = scene.claim, a.rows.grid
    if operation == "growth" and {claim.before, claim.after, *claim.lead} & (
        _RISING if a.value < b.value else _FALLING
    ):
        return True
    of_the_column = operation == "share" and claim.after == "of" and a.column in grid.columns_named(claim.tail[:3])
    if of_the_column and a.column == b.column and not (b.operation or b.rows in claim.named or scene.asked_rows()):
        return True
    if a in scene.others and b in scene.others:
        return False
    if grid is not b.rows.grid:
        return claim.numeral.countable and claim.numeral.form == "plain" and len(a.rows.rows) == len(b.rows.rows) == 1
    compared = [rows for rows in {*claim.named, *claim.subjects} if rows.grid is grid and len(rows.rows) == 1]
    if a.rows is b.rows is grid.everything and compared and _is_close_to_its_name(claim):
        return True
    singles = a.rows is not b.rows and len(a.rows.rows) == len(b.rows.rows) == 1
    if singles and (claim.personal or len(compared) > 1) and not (a.rows in compared and b.rows in compared):
        follows = abs(a.rows.rows[0] - b.rows.rows[0]) == 1
        return claim.personal or not follows or "than" in claim.tail or "as" in claim.tail
    discussed = {term.column for term in scene.others if term.rows.grid is grid}
    spoken_of = claim.columns_in_reach(grid)
    return bool(discussed and spoken_of) and a.column == b.column and a.column not in {*discussed, *spoken_of}


def _is_close_to_its_name(claim: Claim) -> bool:
    """Whether nothing between the subject and the figure, or just after, widens it to every row."""
    widened = claim.contrasted or is_of_a_group(claim) or (GATHERING | CUES["sum"] | _ALL).intersection(claim.context)
    return bool(claim.subjects) and not widened and claim.numeral.first - claim.anchor <= _CLOSE


def _run(operands: Operands, tries: float) -> Term | None:
    """The total of neighbouring rows that the text describes and does not name: "the last three", "so far"."""
    numeral = operands.claim.numeral
    short = (grid.everything for grid in operands.columns if len(grid.table.rows) <= _MOST_RUN_ROWS)
    for whole in operands.amounts(short) if numeral.form == "plain" and tries >= 1 else ():
        grid = whole.rows.grid
        totals = [0.0, *accumulate(number or 0 for number in grid.numbers[whole.column])]
        runs = [(totals[b] - totals[a], a, b) for a, b in combinations(range(len(totals)), 2) if b - a > 1]
        tries -= sum(numeral.low / 2 <= total <= numeral.high * 2 for total, _, _ in runs)
        for total, start, stop in runs if tries >= 0 else ():
            if numeral.fits(total) and not operands.is_foreign(rows := grid.select(range(start, stop))):
                return Term(total, "sum", rows, whole.column)
    return None
