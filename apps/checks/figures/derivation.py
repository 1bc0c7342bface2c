"""Look for the arithmetic behind a figure.

Try enough sums and one will match any number. So candidates come in order of how closely the text points at them,
and a figure earns tries by its precision: "27%" gets a handful, "2,328.60" gets them all. Only a candidate of about
the figure's size uses up a try, since no other could have matched by luck.
"""

from collections.abc import Collection
from itertools import accumulate, combinations

from apps.checks.figures.arithmetic import candidates
from apps.checks.figures.figure import Operation
from apps.checks.figures.grid import Term
from apps.checks.figures.operands import REMAINDER, Operands, Scene
from apps.checks.figures.words import lexicon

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
_RISING = lexicon("more higher above ahead up rose rise grew increase increased climbed gained jumped")
_FALLING = lexicon("less fewer lower below behind off down fell fall dropped drop decrease decreased declined shrank")
# Tries earned for each value that the figure's precision tells apart, where the words call for the operation or not.
_CUED_RATE, _UNCUED_RATE = 0.3, 0.02
_FEWEST_TRIES = 7
_MOST_RUN_ROWS = 24


def derive(scene: Scene, reads_as_cell: bool) -> Term | None:
    """A figure that `reads_as_cell` is derived only where the words call for arithmetic."""
    numeral, cued = scene.claim.numeral, _cued(scene, reads_as_cell)
    precision = numeral.value / (numeral.high - numeral.low) if numeral.value else 0
    tries = {True: max(_FEWEST_TRIES, precision * _CUED_RATE), False: 0 if reads_as_cell else precision * _UNCUED_RATE}
    smallest, largest = numeral.low / 2, numeral.high * 2
    operands = Operands(scene, any_column="ratio" in cued or numeral.form != "plain")
    tried = set()
    for value, operation, terms in candidates(operands):
        if smallest <= abs(value) <= largest:
            likely = operation in cued and (len(terms) != 2 or _natural(scene, operation, *terms))
            if tries[likely] >= 1 and numeral.fits(value):
                first = terms[0]
                is_whole = len(terms) == 1 and first.operation == operation
                return first if is_whole else Term(value, operation, first.rows, first.column, terms)
            tries[likely] -= value not in tried
            tried.add(value)
            if tries[True] < 1 and tries[False] < 1:
                break
    return None if reads_as_cell else _run(operands, precision * _UNCUED_RATE)


def cues_in(words: Collection[str]) -> set[Operation]:
    return {operation for operation, cues in CUES.items() if not cues.isdisjoint(words)}


def _cued(scene: Scene, reads_as_cell: bool) -> set[Operation]:
    claim = scene.claim
    compared = {claim.before, claim.after} & (_RISING | _FALLING) or "than" in claim.tail[:2] or claim.before == "by"
    if claim.numeral.form == "plain" and claim.after in CUES["difference"] - {"by"}:
        return {"difference"}
    implied: dict[Operation, bool] = {
        "count": True,
        "conversion": True,
        "sum": not reads_as_cell,
        "difference": claim.numeral.signed or not reads_as_cell,
        "share": claim.after == "of" or not (compared or claim.numeral.signed),
        "growth": claim.after != "of",
        "ratio": claim.numeral.form == "multiple" or claim.before == "in" or not {"a", "an"}.isdisjoint(claim.tail[:2]),
    }
    cued = cues_in(claim.context) | {operation for operation, holds in implied.items() if holds}
    return cued if claim.named else cued | scene.asked_for


def _natural(scene: Scene, operation: Operation, a: Term, b: Term) -> bool:
    """Whether a writer would combine these two without spelling it out."""
    claim, grid, other_grid = scene.claim, a.rows.grid, b.rows.grid
    peers = len(a.rows.rows) == len(b.rows.rows)
    stated = a in scene.others and b in scene.others
    if operation == "share":
        wholes = (other_grid.everything, a.rows, *(claim.named or scene.asked_rows()))
        if grid is not other_grid or b.rows in wholes or stated:
            return True
        return not peers and (b in scene.others or (a.rows & b.rows).rows == a.rows.rows)
    remainder = operation == "difference" and not REMAINDER.isdisjoint(claim.context)
    if not (peers or stated or remainder or operation == "ratio"):
        return a.rows in claim.named and b.rows in claim.named
    if operation == "growth" and {claim.before, claim.after} & (_RISING if a.value < b.value else _FALLING):
        return False
    if grid is other_grid:
        alike = (a.column in grid.whole) == (b.column in grid.whole)
    else:
        alike = not grid.words[a.column].isdisjoint(other_grid.words[b.column])
    if operation == "ratio":
        return claim.numeral.form == "plain" or (peers and alike)
    discussed = [term.column for term in scene.own or scene.others if term.rows.grid is grid]
    discussed = [column for column in discussed if claim.numeral.countable or column not in grid.whole]
    if discussed and len(grid.table.rows) > 1:
        return alike and not {a.column, b.column}.isdisjoint(discussed + claim.columns(grid))
    return alike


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
            if numeral.fits(total):
                return Term(total, "sum", grid.select(range(start, stop)), whole.column)
    return None
