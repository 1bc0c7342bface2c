"""Read "102-95" and "7-of-12" as one statement. Some cell holds almost any small number, but few pairs fit together."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from apps.checks.figures.claims import Claim
from apps.checks.figures.grid import Grid, Selection, Term
from apps.checks.figures.words import stem

_MOST_TIES, _MOST_ROWS = 12, 4
# How many words after a pair may name its column.
_REACH = 7


def read_pair(first: Claim, second: Claim, grids: Sequence[Grid]) -> tuple[Term | None, Term | None]:
    """Two cells of a row, or of a column, or the ends of a range. Failing that, whichever half the words pin down."""
    singles = [rows for rows in (*second.subjects, *first.subjects) if len(rows.rows) == 1]
    halves: tuple[Term | None, Term | None] = None, None
    for grid in dict.fromkeys(rows.grid for rows in singles) or grids:
        own = [rows for rows in singles if rows.grid is grid]
        named = _named(second, grid)
        # A rate's name may stand for the counts behind it.
        counts = [column for column in named if column not in grid.proportions]
        columns = counts or [column for column in grid.measures if column not in grid.proportions]
        firsts, seconds = (list(_cells(claim, grid, own, columns)) for claim in (first, second))
        for a, b in product(firsts, seconds):
            if _go_together(first, a, b, own, named):
                return a, b
        if first.joint == "-" and (totals := _totals(first, second, grid)):
            return totals
        if counts and not any(halves):
            pinned = ([term for term in terms if not own or term.rows in own] for terms in (firsts, seconds))
            a_half, b_half = (next(iter(terms), None) for terms in pinned)
            halves = (a_half, None if a_half else b_half)
    return halves


def _named(claim: Claim, grid: Grid) -> list[int]:
    """By the words right after the pair, or by two or more of a title in the phrase that follows."""
    start = claim.numeral.last + 1
    stop = next((i for i in range(start, start + _REACH) if i in claim.numerals), start + _REACH)
    phrase = {stem(word) for word in claim.text.words[start : min(stop, claim.sentence.stop)]}
    fitting = grid.columns_named(tuple(claim.unit)) if stem(claim.after) in grid.columns_by_word else []
    fitting = fitting or [c for c in grid.measures if any(len(title & phrase) > 1 for title in grid.titles[c])]
    best = max((grid.fit(column, phrase) for column in fitting), default=0)
    return [column for column in fitting if grid.fit(column, phrase) == best] or claim.columns(grid)


def _cells(claim: Claim, grid: Grid, own: list[Selection], columns: list[int]) -> Iterator[Term]:
    """Those that the figure matches, the subjects' first."""
    yield from (term for rows in own for column in columns if (term := rows.find(claim.numeral, [column])))
    for column in columns:
        for position in grid.everything.between(column, claim.numeral.low, claim.numeral.high)[:_MOST_TIES]:
            value, row = grid.everything.ranked(column)[position]
            yield Term(value, None, grid.select((row,)), column)


def _go_together(first: Claim, a: Term, b: Term, own: list[Selection], named: list[int]) -> bool:
    grid = a.rows.grid
    rates = named if grid.proportions.issuperset(named) else []
    if a.rows is b.rows:
        if rates and b.value:
            shares = (term.value for rate in rates if (term := a.rows.amount(rate)))
            if not any(abs((share * 100 if share <= 1 else share) - 100 * a.value / b.value) <= 1 for share in shares):
                return False
        return a.column != b.column and (not own or a.rows in own)
    # Two columns under one name, such as those done and those tried, are read along the row.
    if first.joint != "-" or (own and len(named) == 2):
        return False
    if a.column == b.column and (not own or first.contrasted or a.rows in own or b.rows in own):
        return True
    return a.value == grid.everything.ranked(a.column)[0][0] and b.value == grid.everything.ranked(b.column)[-1][0]


def _totals(first: Claim, second: Claim, grid: Grid) -> tuple[Term, Term] | None:
    """Two rows' sums over the same two neighbouring columns of a series, such as its first half."""
    rows = [rows for rows in dict.fromkeys((*first.subjects, *first.named)) if rows.grid is grid]
    if len(grid.table.rows) == 2:
        rows = [grid.select((0,)), grid.select((1,))]
    for left, right in pairwise(sorted(grid.additive)):
        if len(grid.words[left] & grid.words[right]) * 2 < len(grid.words[left]):
            continue
        cells = ((each.amount(left), each.amount(right)) for each in rows[:_MOST_ROWS])
        sums = [Term(a.value + b.value, "sum", a.rows, left, (a, b)) for a, b in cells if a and b]
        for a, b in product(sums, sums):
            if a is not b and first.numeral.fits(a.value) and second.numeral.fits(b.value):
                return a, b
    return None
