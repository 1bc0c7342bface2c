"""Give each claim its class."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from apps.checks.figures.arithmetic import CUES, derive
from apps.checks.figures.claims import Claim
from apps.checks.figures.figure import Figure, Origin
from apps.checks.figures.grid import Grid, Selection, Term
from apps.checks.figures.names import rows_asked_about
from apps.checks.figures.numerals import Numeral, read_numerals
from apps.checks.figures.operands import Scene
from apps.checks.figures.words import Text

# Where a figure's operands may stand, counted in figures from it.
_AROUND = (-1, 1, -2, 2, -3, 3)

# The subjects and columns whose cell a sentence has quoted. A second figure there is about something else.
Answered = set[tuple[tuple[Selection, ...], int]]


class _Numbers:
    """The numbers of a passage or a question."""

    def __init__(self, text: Text) -> None:
        self._values = sorted(numeral.value for numeral in read_numerals(text))

    def __contains__(self, numeral: Numeral) -> bool:
        return bisect_left(self._values, numeral.low) < bisect_right(self._values, numeral.high)


class Judge:
    """Takes an answer's sentences in order."""

    def __init__(self, grids: Sequence[Grid], passages: dict[int, str], question: Text) -> None:
        self._grids = grids
        self._passages = {source: _Numbers(Text(text)) for source, text in passages.items()}
        self._literals = _Numbers(question)
        self._question = frozenset(question.words)
        self._asked_rows = cache(lambda: [rows for grid in grids for rows in rows_asked_about(grid, question)])
        self._earlier: list[Term] = []

    def sentence(self, claims: Sequence[Claim]) -> Iterator[Figure]:
        # Cells come first, since a derived figure may stand before its operands.
        bound = [_find(claim, claim.subjects) for claim in claims]
        answered = {(claim.subjects, term.column) for claim, term in zip(claims, bound, strict=True) if term}
        terms = [term or self._elsewhere(claim, answered) for claim, term in zip(claims, bound, strict=True)]
        for index, claim in enumerate(claims):
            if (term := terms[index]) and (bound[index] or claim.numeral not in self._literals):
                yield Figure(claim.numeral.start, claim.numeral.end, "quoted", origins=(term.origin(),))
                continue
            around = [index + step for step in _AROUND if 0 <= index + step < len(claims)]
            beside = [claims[i].numeral for i in around]
            own = [term for i in around if (term := terms[i]) and claims[i].subjects == claim.subjects]
            others = [term for i in around if (term := terms[i])] + self._earlier
            scene = Scene(claim, self._grids, beside, own, others, self._question, self._asked_rows)
            figure, terms[index] = self._explain(scene, self._meant(claim, answered))
            yield figure
        self._earlier = [term for term in reversed(terms) if term][:3]

    def _elsewhere(self, claim: Claim, answered: Answered) -> Term | None:
        """A cell outside the subject's rows, where the text leaves room for one."""
        held = {rows.grid for rows in claim.subjects}
        specific = any(map(claim.columns, held))
        for rows in chain(claim.nearby, (grid.everything for grid in self._grids)):
            free = rows.grid not in held and (not specific or len(rows.grid.table.rows) == 1)
            if (free or claim.contrasted or answered) and (term := _find(claim, (rows,))):
                repeated = (claim.subjects, term.column) in answered and rows not in claim.subjects
                if free or claim.contrasted or repeated:
                    return term
        return None

    def _meant(self, claim: Claim, answered: Answered) -> Term | None:
        """The one cell or total that the text says the figure is."""
        if claim.contrasted or claim.after in CUES["difference"] | CUES["ratio"] - {"each", "apiece"}:
            return None
        unambiguous = len({rows.grid for rows in claim.subjects}) == len(claim.subjects)
        for rows in sorted(claim.subjects if unambiguous else (), key=lambda rows: len(rows.rows)):
            if (column := _column(claim, rows.grid)) is not None and (claim.subjects, column) not in answered:
                return rows.amount(column)
        totalled = not CUES["sum"].isdisjoint(claim.unit + claim.lead) and claim.numeral.form == "plain"
        for grid in sorted(self._grids, key=lambda grid: not claim.columns(grid)):
            only_row = len(grid.table.rows) == 1 and claim.columns(grid) and not claim.subjects
            if (totalled or only_row) and (column := _column(claim, grid)) is not None:
                return grid.everything.amount(column)
        return None

    def _explain(self, scene: Scene, meant: Term | None) -> tuple[Figure, Term | None]:
        """The class of a figure that quotes no cell, and the total that it is, if it is one."""
        claim, numeral = scene.claim, scene.claim.numeral
        span = numeral.start, numeral.end
        names_a_cell = bool(meant and not meant.operation and claim.columns(meant.rows.grid))
        for source, numbers in self._passages.items():
            if numeral in numbers and not names_a_cell:
                return Figure(*span, "quoted", origins=(Origin(source, (), None),)), None
        if numeral in self._literals and (numeral.side or not meant):
            return Figure(*span, "literal"), None
        if derivation := derive(scene, names_a_cell):
            _, operation, terms = derivation
            total = terms[0] if operation == "sum" and len(terms) == 1 else None
            return Figure(*span, "derived", None, operation, tuple(map(Term.origin, terms))), total
        if meant is None:
            return Figure(*span, "unreceipted"), None
        if meant.operation and not CUES["average"].isdisjoint(claim.context):
            meant = meant._replace(value=meant.value / len(meant.rows.ranked(meant.column)), operation="average")
        return Figure(*span, "contradicted", meant.written(), meant.operation, (meant.origin(),)), None


def _find(claim: Claim, selections: Iterable[Selection]) -> Term | None:
    for rows in selections:
        grid = rows.grid
        columns = claim.columns(grid) or (grid.measures if claim.subjects else list(grid.numbers))
        if claim.numeral.form != "plain" or (claim.numeral.step < 1 and len(grid.whole) < len(grid.numbers)):
            columns = [column for column in columns if column in grid.proportions or column not in grid.whole]
        if term := rows.find(claim.numeral, columns):
            return term
    return None


def _column(claim: Claim, grid: Grid) -> int | None:
    """The column that the text names. Failing that, the only one that a figure with no unit could be from."""
    if named := claim.columns(grid):
        return named[0]
    if claim.numeral.form != "plain" or grid.columns_by_word.keys() & claim.unit:
        return None
    shaped = [column for column in grid.measures if (column in grid.whole) == claim.numeral.countable]
    choices = grid.measures if len(grid.measures) == 1 else shaped
    return choices[0] if len(choices) == 1 else None
