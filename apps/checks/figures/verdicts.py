"""Give each claim its class."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from apps.checks.figures.claims import Claim
from apps.checks.figures.derivation import CUES, cues_in, derive
from apps.checks.figures.figure import Figure, Origin
from apps.checks.figures.grid import Grid, Selection, Term
from apps.checks.figures.names import rows_asked_about
from apps.checks.figures.numerals import Numeral, read_numerals
from apps.checks.figures.operands import Scene
from apps.checks.figures.words import Text, stem

# Where a figure's operands may stand, counted in figures from it.
_AROUND = (-1, 1, -2, 2, -3, 3)
_MOST_LABELS = 30

# How many of its subjects' cells a sentence has quoted in each column. A further figure there is about something else.
Answered = Counter[tuple[tuple[Selection, ...], int]]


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
        self._passages = passages
        self._literals = _Numbers(question)
        self._asked_for = cues_in(question.words)
        self._asked_rows = cache(lambda: [rows for grid in grids for rows in rows_asked_about(grid, question)])
        self._earlier: list[Term] = []

    def sentence(self, claims: Sequence[Claim]) -> list[Figure]:
        # Cells come first, since a derived figure may stand before its operands.
        bound = [_find(claim, claim.subjects) for claim in claims]
        answered = Counter((claim.subjects, term.column) for claim, term in zip(claims, bound, strict=True) if term)
        terms = [term or self._elsewhere(claim, answered) for claim, term in zip(claims, bound, strict=True)]
        figures = {}
        # Likewise a share may be of a derived amount, and a difference be between shares.
        turns = [(claim.after in CUES["difference"], claim.numeral.form != "plain") for claim in claims]
        for index in sorted(range(len(claims)), key=turns.__getitem__):
            claim, term = claims[index], terms[index]
            if term and (bound[index] or claim.numeral not in self._literals):
                figures[index] = Figure(claim.numeral.start, claim.numeral.end, "quoted", origins=term.origins())
                continue
            around = [index + step for step in _AROUND if 0 <= index + step < len(claims)]
            beside = [claims[i].numeral for i in around]
            own = [term for i in around if (term := terms[i]) and claims[i].subjects == claim.subjects]
            others = [term for i in around if (term := terms[i])] + self._earlier
            scene = Scene(claim, self._grids, beside, own, others, self._asked_for, self._asked_rows)
            figures[index], term = self._explain(scene, self._meant(claim, answered))
            # Two steps from the cells is as far as a reader follows, and it keeps origins short.
            terms[index] = None if term and any(part.parts for part in term.parts) else term
        self._earlier = [term for term in reversed(terms) if term][:3]
        return [figures[index] for index in range(len(claims))]

    @cached_property
    def _texts(self) -> dict[Origin, _Numbers]:
        """The numbers in passages, and in labels such as "2-4 min"."""
        texts = {Origin(source, (), None): text for source, text in self._passages.items()}
        for grid in self._grids:
            for column in range(len(grid.titles)):
                if column not in grid.numbers and len(grid.table.rows) <= _MOST_LABELS:
                    cells = (row[column] for row in grid.table.rows)
                    texts[Origin(grid.source, (), column)] = " ; ".join(cell for cell in cells if isinstance(cell, str))
        return {origin: _Numbers(Text(text)) for origin, text in texts.items()}

    def _elsewhere(self, claim: Claim, answered: Answered) -> Term | None:
        """A cell outside the subject's rows, where the text leaves room for one."""
        held = {rows.grid for rows in claim.subjects}
        specific = any(map(claim.columns, held))
        for grid in sorted(self._grids, key=lambda grid: all(rows.grid is not grid for rows in claim.nearby)):
            free = claim.contrasted or (grid not in held and (not specific or len(grid.table.rows) == 1))
            if (free or answered) and (term := _find(claim, [grid.everything])):
                term = _find(claim, [rows for rows in claim.nearby if rows.grid is grid]) or term
                if free or answered[claim.subjects, term.column] * len(held) >= len(claim.subjects) > 0:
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
        """The class of a figure that quotes no cell, and how it is derived, if it is."""
        claim, numeral = scene.claim, scene.claim.numeral
        span = numeral.start, numeral.end
        reads_as_cell = any(
            _reads_as_cell(claim, rows, meant) for rows in claim.subjects or ([meant.rows] if meant else [])
        )
        for origin, numbers in () if reads_as_cell else self._texts.items():
            if numeral in numbers and (origin.column is None or numeral.form == "plain"):
                return Figure(*span, "quoted", origins=(origin,)), None
        if numeral in self._literals and (numeral.side or not meant):
            return Figure(*span, "literal"), None
        if derived := derive(scene, reads_as_cell):
            return Figure(*span, "derived", None, derived.operation, derived.origins()), derived
        if meant is None:
            return Figure(*span, "unreceipted"), None
        if meant.operation and not CUES["average"].isdisjoint(claim.context):
            meant = meant._replace(value=meant.value / len(meant.rows.ranked(meant.column)), operation="average")
        return Figure(*span, "contradicted", meant.written(), meant.operation, meant.origins()), None


def _reads_as_cell(claim: Claim, rows: Selection, meant: Term | None) -> bool:
    """Whether a figure about one row has its column named, or is the value of some other cell."""
    grid = rows.grid
    if len(rows.rows) > 1 or claim.numeral.form != "plain":
        return False
    if meant and claim.columns(grid) and not claim.is_qualified(grid):
        return True
    cell = grid.everything.find(claim.numeral, grid.numbers)
    return cell is not None and (abs(cell.value) == claim.numeral.value or not claim.numeral.countable)


def _find(claim: Claim, selections: Iterable[Selection]) -> Term | None:
    for rows in selections:
        grid = rows.grid
        if columns := claim.columns(grid):
            columns += grid.columns_named(claim.tail)
        elif (claim.subjects and len(rows.rows) == 1) or stem(claim.after) in grid.label_words:
            columns = grid.measures
        else:
            columns = list(grid.numbers)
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
