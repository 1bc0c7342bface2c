"""Look for the arithmetic behind a figure.

Try enough sums and one will match any number. So candidates come in order of how closely the text points at them,
and a figure earns tries by its precision: "27%" gets a handful, "2,328.60" gets them all. Only a candidate of about
the figure's size uses up a try, since no other could have matched by luck.
"""

from collections.abc import Iterator
from itertools import chain
from math import fsum, inf, nextafter

from apps.checks.figures.figure import Operation
from apps.checks.figures.grid import Term
from apps.checks.figures.operands import OWN, Operands, Scene
from apps.checks.figures.words import lexicon, stem

Derivation = tuple[float, Operation, tuple[Term, ...]]

CUES: dict[Operation, frozenset[str]] = {
    "sum": lexicon("total totals totalled totaled totalling totaling sum combined together overall altogether"),
    "average": lexicon("average averages averaged averaging avg mean typical"),
    "median": lexicon("median"),
    "difference": lexicon(
        "more less fewer by gap ahead behind lead margin difference change up down increase decrease higher lower "
        "above below spread range apart within than"
    ),
    "ratio": lexicon("per each times ratio average apiece"),
}
_REMAINDER = lexicon("rest other others remaining remainder else excluding without outside except besides")
_UNITS: tuple[dict[str, float], ...] = (
    {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800},
    *({unit: base**power for power, unit in enumerate(("byte", "kb", "mb", "gb", "tb"))} for base in (1000, 1024)),
)
# Tries earned for each value that the figure's precision tells apart, where the words call for the operation or not.
_CUED_RATE, _UNCUED_RATE = 0.3, 0.005
_FEWEST_TRIES = 3
_MOST_OPERANDS = 32


def derive(scene: Scene, names_a_cell: bool) -> Derivation | None:
    """A figure that `names_a_cell` by row and column is derived only where the words call for arithmetic."""
    numeral, cued = scene.claim.numeral, _cued(scene, names_a_cell)
    precision = numeral.value / (numeral.high - numeral.low) if numeral.value else 0
    tries = {True: max(_FEWEST_TRIES, precision * _CUED_RATE), False: 0 if names_a_cell else precision * _UNCUED_RATE}
    smallest, largest = numeral.low / 2, numeral.high * 2
    operands = Operands(scene, any_column="ratio" in cued or numeral.form != "plain")
    tried = set()
    for derivation in chain(_aggregates(operands), _conversions(operands), _counts(operands), _pairs(operands)):
        value, operation, terms = derivation
        if smallest <= abs(value) <= largest:
            likely = operation in cued and (len(terms) != 2 or _natural(scene, operation, *terms))
            if tries[likely] >= 1 and numeral.fits(value):
                return derivation
            tries[likely] -= value not in tried
            tried.add(value)
    return None


def _cued(scene: Scene, names_a_cell: bool) -> set[Operation]:
    claim = scene.claim
    words = set(claim.context) if claim.named else scene.question.union(claim.context)
    implied: dict[Operation, bool] = {
        "count": True,
        "conversion": True,
        "sum": not names_a_cell,
        "share": claim.after == "of" or claim.before not in ("by", "up", "down"),
        "growth": claim.after != "of",
        "ratio": claim.numeral.form == "multiple" or claim.after in ("a", "an"),
        "difference": claim.numeral.signed,
    }
    return {op for op, cues in CUES.items() if not cues.isdisjoint(words)} | {op for op in implied if implied[op]}


def _natural(scene: Scene, operation: Operation, a: Term, b: Term) -> bool:
    """Whether a writer would combine these two without spelling it out."""
    claim, grid, other_grid = scene.claim, a.rows.grid, b.rows.grid
    peers = len(a.rows.rows) == len(b.rows.rows)
    if operation == "share":
        of_another_row = peers and grid is other_grid and a.column == b.column
        return not of_another_row or b.rows in (claim.named or scene.asked_rows())
    if grid is other_grid:
        alike = (a.column in grid.whole) == (b.column in grid.whole)
    else:
        alike = not grid.words[a.column].isdisjoint(other_grid.words[b.column])
    if operation == "ratio":
        return claim.numeral.form == "plain" or (peers and alike)
    discussed = [term.column for term in scene.own or scene.others if term.rows.grid is grid]
    discussed = [column for column in discussed if claim.numeral.countable or column not in grid.whole]
    return alike and (not discussed or a.column in discussed + claim.columns(grid))


def _aggregates(operands: Operands) -> Iterator[Derivation]:
    claim = operands.claim
    for total in operands.amounts(operands.groups):
        ranked = total.rows.ranked(total.column)
        if claim.numeral.form == "plain" and total.operation:
            yield total.value, "sum", (total,)
            yield total.value / len(ranked), "average", (total,)
            yield (ranked[len(ranked) // 2][0] + ranked[~(len(ranked) // 2)][0]) / 2, "median", (total,)
        elif claim.numeral.form == "percent" and not claim.subjects:
            yield 100, "share", (total,)
    # Along a row, for tables whose columns are periods or parts.
    for rows in claim.subjects or operands.scene.asked_rows():
        terms = tuple(term for term in operands.amounts([rows]) if term.column in rows.grid.additive)
        if len(terms) > 2:
            yield (along := fsum(term.value for term in terms)), "sum", terms
            yield along / len(terms), "average", terms


def _conversions(operands: Operands) -> Iterator[Derivation]:
    claim = operands.claim
    for sizes in _UNITS:
        if wanted := sizes.get(stem(claim.after)):
            for term in operands.amounts(chain(claim.subjects, operands.groups, claim.nearby)):
                for unit in sorted(sizes.keys() & term.rows.grid.words[term.column]):
                    yield term.value * sizes[unit] / wanted, "conversion", (term,)


def _counts(operands: Operands) -> Iterator[Derivation]:
    """Of a group's rows, of a column's distinct names, and of the rows that meet a figure beside this one."""
    claim = operands.claim
    if claim.numeral.form != "plain" or claim.numeral.step != 1:
        return
    for rows in operands.groups:
        if (rows.complete or "row" in claim.unit) and not claim.columns(rows.grid):
            yield len(rows.rows), "count", (Term(len(rows.rows), "count", rows, 0),)
            for column in rows.grid.columns_by_word.get(claim.unit[0], ()) if claim.unit else ():
                yield (count := rows.distinct(column)), "count", (Term(count, "count", rows, column),)
    for numeral in operands.scene.beside:
        low, high = numeral.low, numeral.high
        if numeral.side:
            low, high = sorted((nextafter(numeral.value, numeral.side * inf), numeral.side * inf))
        for grid, columns in operands.columns.items():
            for column in () if claim.columns(grid) else columns:
                count, last = len(grid.everything.between(column, low, high)), grid.numbers[column][-1]
                # Rows are cut from the end, so a count is whole if the matches stop before it.
                if count and (grid.everything.complete or (last is not None and not low <= last <= high)):
                    yield count, "count", (Term(count, "count", grid.everything, column),)


def _pairs(operands: Operands) -> Iterator[Derivation]:
    seen: dict[Term, int] = {}
    for term, standing in operands:
        if term in seen:
            continue
        for other, other_standing in seen.items():
            related = term.column == other.column or term.rows is other.rows or term.rows.grid is not other.rows.grid
            if related and standing + other_standing >= OWN:
                yield from _combine(operands.scene, other, term)
        seen[term] = standing
        if len(seen) == _MOST_OPERANDS:
            return


def _combine(scene: Scene, a: Term, b: Term) -> Iterator[Derivation]:
    numeral = scene.claim.numeral
    small, large = (a, b) if abs(a.value) <= abs(b.value) else (b, a)
    peers = a.operation == b.operation
    if numeral.form == "plain" or a.column in a.rows.grid.proportions:
        if peers or not _REMAINDER.isdisjoint(scene.claim.context):
            yield large.value - small.value, "difference", (large, small)
        if peers and a.column in a.rows.grid.additive and b.column in b.rows.grid.additive:
            yield a.value + b.value, "sum", (a, b)
            yield (a.value + b.value) / 2, "average", (a, b)
    if not small.value:
        return
    if numeral.form == "percent":
        yield 100 * small.value / large.value, "share", (small, large)
        if not peers and not _REMAINDER.isdisjoint(scene.claim.context):
            yield 100 - 100 * small.value / large.value, "share", (small, large)
        if peers:
            yield 100 * (large.value / small.value - 1), "growth", (large, small)
            yield 100 * (small.value / large.value - 1), "growth", (small, large)
    elif numeral.value < 1:
        yield small.value / large.value, "ratio", (small, large)
    else:
        yield large.value / small.value, "ratio", (large, small)
