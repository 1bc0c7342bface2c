"""Choose the cells and totals that a figure may have been worked out from, the likeliest first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, pairwise

from apps.checks.figures.claims import Claim
from apps.checks.figures.figure import Operation
from apps.checks.figures.grid import Grid, Selection, Term
from apps.checks.figures.numerals import SPELLED, Numeral
from apps.checks.figures.words import lexicon

# An operand's standing towards the figure's subject. A pair must add up to OWN, or one row's share of the total would
# vouch for the same share claimed for another.
FOREIGN, COMMON, OWN = range(3)

_SIZING = lexicon("top first the these those all other")
_SIZES = SPELLED | {str(size): size for size in range(51)}
_MOST_COLUMNS = 8
_FEW_ROWS = 12
_LONGEST_RUN = 60


@dataclass(slots=True)
class Scene:
    """A claim with what surrounds it."""

    claim: Claim
    grids: Sequence[Grid]
    beside: Sequence[Numeral]
    # What the figures beside it were traced to: those about the same rows, and all of them.
    own: Sequence[Term]
    others: Sequence[Term]
    asked_for: set[Operation]
    asked_rows: Callable[[], Sequence[Selection]]


class Operands:
    def __init__(self, scene: Scene, any_column: bool) -> None:
        self.scene, self.claim = scene, scene.claim
        self.columns = {grid: self._columns(grid, any_column) for grid in scene.grids}
        self.groups = list(dict.fromkeys(self._groups()))

    def _columns(self, grid: Grid, any_column: bool) -> list[int]:
        named = self.claim.columns(grid)
        if named and not any_column and not self.claim.is_qualified(grid):
            return named[:_MOST_COLUMNS]
        quoted = [term.column for term in chain(self.scene.own, self.scene.others) if term.rows.grid is grid]
        ordered = dict.fromkeys(chain(named, grid.columns_named(self.claim.unit), quoted, grid.measures))
        return [column for column in ordered if column in grid.measures][:_MOST_COLUMNS]

    def _groups(self) -> Iterator[Selection]:
        """The sets of rows that a figure may sum up."""
        claim = self.claim
        yield from (rows for rows in claim.subjects if len(rows.rows) > 1)
        sizes = [_SIZES[size] for word, size in pairwise(claim.context) if word in _SIZING and size in _SIZES][:2]
        for grid in self.scene.grids:
            subjects, named, nearby = (
                [rows.rows[0] for rows in source if rows.grid is grid and len(rows.rows) == 1]
                for source in (claim.subjects, claim.named, claim.nearby)
            )
            lists: list[Sequence[int]] = [subjects, named]
            for size in sizes:
                lists += [range(min(size, len(grid.table.rows))), nearby[:size]]
            yield from (grid.select(sorted(rows), listed=True) for rows in lists if len(rows) > 1)
            yield grid.everything
            runs = (range(a, b + 1) for a, b in pairwise(named) if 1 < b - a < _LONGEST_RUN)
            yield from (grid.select(run, listed=True) for run in runs)
            if len(nearby) > 1 and not subjects:
                yield grid.select(sorted(nearby), listed=True)
            if not subjects:
                yield from grid.groupings

    def amounts(self, selections: Iterable[Selection]) -> Iterator[Term]:
        return (term for rows in selections for column in self.columns[rows.grid] if (term := rows.amount(column)))

    def __iter__(self) -> Iterator[tuple[Term, int]]:
        """Each operand with its standing."""
        claim, scene = self.claim, self.scene
        other = FOREIGN if claim.subjects and not claim.contrasted else OWN
        members = (
            rows.grid.select((row,)) for rows in claim.subjects if len(rows.rows) <= _FEW_ROWS // 2 for row in rows.rows
        )
        crossed = (a & b for a, b in combinations(claim.named, 2) if a.grid is b.grid)
        for terms, standing in (
            (scene.own, OWN),
            (self.amounts(claim.subjects), OWN),
            (self.amounts(crossed), OWN),
            (self.amounts(members), OWN),
            (self.amounts(self.groups), COMMON),
            (scene.others, other),
            (self.amounts(claim.named), other),
            (self.amounts(self._asked()), OWN),
            (self.amounts(claim.nearby), other),
            (self.amounts(self._implied()), other),
        ):
            yield from ((term, standing) for term in terms if term.column in self.columns[term.rows.grid])

    def _asked(self) -> Iterator[Selection]:
        if not self.claim.named:
            yield from self.scene.asked_rows()

    def _implied(self) -> Iterator[Selection]:
        """Rows that a writer compares with and need not name: the ones before and after, the ends, any of a few."""
        for rows in self.claim.subjects:
            beside = (rows.rows[0] - 1, rows.rows[0] + 1) if len(rows.rows) == 1 else ()
            yield from (rows.grid.select((row,)) for row in beside if 0 <= row < len(rows.grid.table.rows))
        for grid, columns in self.columns.items():
            for column in columns[:2]:
                ranked = grid.everything.ranked(column)
                yield from (grid.select((row,)) for _, row in ranked[-1:] + ranked[:1])
        for grid in self.columns:
            if len(grid.table.rows) <= _FEW_ROWS:
                yield from (grid.select((row,)) for row in grid.everything.rows)
