"""Give each claim its class."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain

from apps.checks.figures.claims import Claim
from apps.checks.figures.denials import is_of_another_period, is_of_no_row, names_the_total
from apps.checks.figures.derivation import CUES, cues_in, derive
from apps.checks.figures.figure import Figure, FigureClass, Origin
from apps.checks.figures.grid import Grid, Selection, Term
from apps.checks.figures.names import rows_asked_about
from apps.checks.figures.numerals import Numeral, read_numerals
from apps.checks.figures.operands import GATHERING, Scene, is_of_a_group
from apps.checks.figures.words import Text, stem

# Where a figure's operands may stand, counted in figures from it.
_AROUND = (-1, 1, -2, 2, -3, 3)
_FORMS = ("plain", "percent", "multiple")
_MOST_LABELS = 30
# A number that is no part of a name, a date or a time.
_IN_CODE = re.compile(r"(?<![\w.:$])(?<!\d-)\d++(?:\.\d++)?+(?![\w:]|-\d)")
_MOST_EARLIER, _MOST_QUOTED = 6, 20

# How many of its subjects' cells a sentence has quoted in each column. A further figure there is about something else.
Answered = Counter[tuple[tuple[Selection, ...], int]]


class _Numbers:
    """The numbers that stand in some prose, and in some values or SQL."""

    def __init__(self, prose: Text | None = None, code: Iterable[str] = ()) -> None:
        written = [numeral.value for numeral in read_numerals(prose)] if prose else []
        self._values = sorted(written + [float(digits) for each in code for digits in _IN_CODE.findall(each)])

    def __contains__(self, numeral: Numeral) -> bool:
        return bisect_left(self._values, numeral.low) < bisect_right(self._values, numeral.high)


class Judge:
    """Takes an answer's sentences in order."""

    def __init__(self, grids: Sequence[Grid], passages: dict[int, str], question: Text, only_figure: bool) -> None:
        self._grids, self._passages = grids, passages
        queries = (each for grid in grids for each in (*grid.table.literals, grid.table.sql or ""))
        self._literals = _Numbers(question, queries)
        self._codes = {
            Origin(grid.source, (), index): _Numbers(code=column.codes)
            for grid in grids
            for index, column in enumerate(grid.table.columns)
            if column.codes
        }
        self._asked_for = cues_in(question.words)
        self._asked_rows = cache(lambda: [rows for grid in grids for rows in rows_asked_about(grid, question)])
        # One figure in answer to one value can be about nothing else.
        self._alone = only_figure and [len(grid.table.rows) * len(grid.measures) for grid in grids] == [1]
        self._earlier: list[Term] = []
        # A value that the answer has given correctly is not what some other figure is trying to be.
        self._stated: set[Term | None] = set()
        self._quoted: list[Selection] = []

    def sentence(self, claims: Sequence[Claim]) -> list[Figure]:
        # Cells come first, since a derived figure may stand before its operands.
        bound = [_find(claim, claim.subjects) for claim in claims]
        answered = Counter((claim.subjects, term.column) for claim, term in zip(claims, bound, strict=True) if term)
        matches = [term or self._elsewhere(claim, answered) for claim, term in zip(claims, bound, strict=True)]
        terms = [self._allowed(*each) for each in zip(claims, matches, bound, strict=True)]
        self._stated.update(terms)
        self._quoted = list(dict.fromkeys([term.rows for term in terms if term] + self._quoted))[:_MOST_QUOTED]
        figures = {}
        # Likewise a share may be of a derived amount, and a difference be between shares.
        turns = [(c.after in CUES["difference"] or c.in_points, _FORMS.index(c.numeral.form)) for c in claims]
        for index in sorted(range(len(claims)), key=turns.__getitem__):
            claim, term = claims[index], terms[index]
            if term and (bound[index] or claim.numeral not in self._literals):
                figures[index] = _vouched(claim.numeral, term)
                continue
            around = [index + step for step in _AROUND if 0 <= index + step < len(claims)]
            beside = [claims[i].numeral for i in around]
            own = [term for i in around if (term := terms[i]) and claims[i].subjects == claim.subjects]
            others = [term for i in around if (term := terms[i])] + self._earlier
            scene = Scene(claim, self._grids, beside, own, others, self._quoted, self._asked_for, self._asked_rows)
            denied = matches[index] is not terms[index]
            figures[index], term = self._explain(scene, list(self._meant(claim, answered)), denied)
            self._stated.add(term)
            # Two steps from the cells is as far as a reader follows, and it keeps origins short.
            terms[index] = None if term and any(part.parts for part in term.parts) else term
        self._earlier = [*filter(None, reversed(terms)), *self._earlier][:_MOST_EARLIER]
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

    def _allowed(self, claim: Claim, cell: Term | None, bound: Term | None) -> Term | None:
        """The cell, or failing that one of another table, unless the words rule it out."""
        if not cell or (bound and not cell.rows.grid.periodic):
            return cell
        discussed = [*claim.nearby[:1], *(term.rows for term in self._earlier[:1] if not term.operation)]
        others = (_find(claim, [grid.everything]) for grid in self._grids if grid is not cell.rows.grid)
        for term in filter(None, chain([cell], () if claim.subjects else others)):
            if not is_of_another_period(claim, term.rows.grid) and (bound or not is_of_no_row(claim, term, discussed)):
                return term
        return None

    def _meant(self, claim: Claim, answered: Answered) -> Iterator[Term]:
        """The cells and totals that the figure may be given as, the likeliest first."""
        if claim.after in CUES["difference"] | CUES["ratio"] - {"each", "apiece"}:
            return
        totalled = not CUES["sum"].isdisjoint(claim.unit + claim.lead) and claim.numeral.form == "plain"
        unambiguous = not claim.contrasted and len({rows.grid for rows in claim.subjects}) == len(claim.subjects)
        choices = sorted(claim.subjects if unambiguous else (), key=lambda rows: len(rows.rows))
        for grid in sorted(self._grids, key=lambda grid: not claim.columns(grid)):
            if grid.everything.complete and (
                totalled or (len(grid.table.rows) == 1 and unambiguous and not claim.subjects)
            ):
                choices.append(grid.everything)
        for rows in choices:
            column = _column(claim, rows.grid)
            given = rows in claim.subjects and (claim.subjects, column) in answered
            if column is not None and not given and (term := rows.amount(column)):
                averaged = term.operation and not CUES["average"].isdisjoint(claim.context)
                yield Term(term.value / len(rows.ranked(column)), "average", rows, column) if averaged else term

    def _explain(self, scene: Scene, meant: list[Term], denied: bool) -> tuple[Figure, Term | None]:
        """The class of a figure that quotes no cell, and how it is derived, if it is. A `denied` one matches a cell."""
        claim, numeral = scene.claim, scene.claim.numeral
        span = numeral.start, numeral.end
        reads_as_cell = _reads_as_cell(claim, meant)
        for origin, numbers in () if reads_as_cell else self._texts.items():
            if numeral in numbers and (origin.column is None or numeral.form == "plain"):
                return Figure(*span, "quoted", origins=(origin,)), None
        right = next((term for term in meant if self._is_misstated(claim, term)), None)
        if numeral in self._literals and (numeral.side or not (right and reads_as_cell)):
            return Figure(*span, "literal"), None
        for origin, codes in self._codes.items() if numeral.bare and not reads_as_cell else ():
            if numeral in codes:
                return Figure(*span, "declared", origins=(origin,)), None
        if derived := derive(scene, reads_as_cell or denied):
            return _vouched(numeral, derived), derived
        if numeral.is_threshold and (beyond := self._beyond(claim, meant)):
            return _vouched(numeral, beyond), None
        if right:
            return Figure(*span, "contradicted", right.written(), right.operation, right.origins()), None
        return Figure(*span, "unreceipted"), None

    def _beyond(self, claim: Claim, meant: list[Term]) -> Term | None:
        """What clears a threshold: the value that the text means, or else the nearest in a column that it divides."""
        bar = claim.numeral
        for grid in () if meant and claim.subjects else self._grids:
            for column in claim.columns(grid) or (grid.measures if bar.form == "plain" else ()):
                ranked = grid.everything.ranked(column)
                if 0 < (split := bisect_left(ranked, (bar.value,))) < len(ranked):
                    return grid.select((ranked[split - (bar.side < 0)][1],)).amount(column)
        return next(
            (term for term in meant if bar.bounds(term.value) and bar.value / 2 < term.value < bar.value * 2), None
        )

    def _is_misstated(self, claim: Claim, term: Term) -> bool:
        """Whether the figure can only be a wrong copy of `term`, and not right arithmetic that went unrecognised."""
        grid, numeral = term.rows.grid, claim.numeral
        words = {claim.before, *claim.unit, *claim.lead} - grid.words[term.column] - {"by"}
        if cues_in(words) - {"sum", "share", term.operation} or is_of_a_group(claim) or numeral.bounds(term.value):
            return False
        if not term.operation and _is_a_cell(numeral, grid):
            return True
        in_part = len(claim.named) > bool(claim.subjects) or GATHERING.intersection(claim.context)
        narrowed = term.operation and term.rows is grid.everything and in_part
        counts_otherwise = numeral.countable and claim.after.endswith("s") and term.column not in grid.whole
        if term in self._stated or narrowed or counts_otherwise:
            return False
        in_full = names_the_total(claim, term) if term.operation else claim.names(grid, term.column)
        return self._alone or in_full or numeral.resembles(term.value)


def _vouched(numeral: Numeral, term: Term) -> Figure:
    kind: FigureClass = "derived" if term.operation else "receipted" if term.rows.grid.table.computed else "quoted"
    return Figure(numeral.start, numeral.end, kind, None, term.operation, term.origins())


def _is_a_cell(numeral: Numeral, grid: Grid) -> bool:
    cell = grid.everything.find(numeral, grid.numbers)
    return cell is not None and (abs(cell.value) == numeral.value or not numeral.countable)


def _reads_as_cell(claim: Claim, meant: list[Term]) -> bool:
    """Whether a figure about one row has its column named, or is the value of some other cell."""
    if claim.numeral.form != "plain" or is_of_a_group(claim):
        return False
    # "70% of the 1.2M raised" names the column, and means all of it.
    if any((whole := t.rows.grid.everything.amount(t.column)) and claim.numeral.fits(whole.value) for t in meant):
        return False
    if any(claim.names(t.rows.grid, t.column) or claim.numeral.bounds(t.value) for t in meant[:1] if not t.operation):
        return True
    return any(_is_a_cell(claim.numeral, rows.grid) for rows in claim.subjects if len(rows.rows) == 1)


def _find(claim: Claim, selections: Iterable[Selection]) -> Term | None:
    for rows in selections:
        grid = rows.grid
        if columns := claim.columns(grid):
            # A word that only brushes against a column's name does not rule out the rest of the row.
            doubtful = len(rows.rows) == 1 and claim.tail and not any(claim.names(grid, c) for c in columns)
            columns = columns + (grid.measures if doubtful else grid.columns_named(claim.tail))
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
