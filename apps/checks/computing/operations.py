"""Each operation on a result. A number is right or refused."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pydantic_core import to_json

from apps.checks.computing import joining, numbers
from apps.checks.computing.frame import Field, Frame, named_apart, require_within_bounds, stored
from apps.checks.computing.request import Computation
from apps.core.refusal import Refusal


def work_out(asked: Computation, frame: Frame, other: Frame | None = None) -> Frame:
    """Any operation but `filter`, which reads its values as a warehouse does and so lives with the tool."""
    if asked.operation in ("difference", "growth"):
        return _compared(asked, frame, other)
    if other:
        return joining.join(frame, other, *joining.keys(asked, frame, other), asked.keep)
    frame.require_whole()
    by = list(dict.fromkeys(map(frame.place, asked.by)))
    return _WITHIN_GROUPS[asked.operation](asked, frame, by)


def _totalled(asked: Computation, frame: Frame, by: list[int]) -> Frame:
    place = frame.measure(asked.column, by)
    frame.require_additive(place)
    values, groups, column = frame.values(place), list(frame.groups(by).values()), frame.fields[place]
    fold = numbers.total if asked.operation == "sum" else numbers.mean
    column = column if asked.operation == "sum" else _variant(column, "average")
    return _keys(frame, by, groups).beside(*stored(column, [fold([values[at] for at in rows]) for rows in groups]))


def _extreme(asked: Computation, frame: Frame, by: list[int]) -> Frame:
    place = frame.measure(None, by) if asked.column is None else frame.place(asked.column)
    values, groups, column = frame.values(place), list(frame.groups(by).values()), frame.fields[place]
    pick = min if asked.operation == "min" else max
    known = ([at for at in rows if values[at] is not None] for rows in groups)
    cells = [frame.rows[pick(rows, key=values.__getitem__)][place] if rows else None for rows in known]
    return _keys(frame, by, groups).beside(_variant(column, asked.operation, column.type), cells)


def _counted(asked: Computation, frame: Frame, by: list[int]) -> Frame:
    place, groups = None if asked.column is None else frame.place(asked.column), list(frame.groups(by).values())
    counts = [sum(place is None or frame.rows[at][place] is not None for at in rows) for rows in groups]
    name = "count" if asked.column is None else f"{asked.column}:count"
    return _keys(frame, by, groups).beside(Field(name, "integer", additive=True), counts)


def _shared(asked: Computation, frame: Frame, by: list[int]) -> Frame:
    place = frame.measure(asked.column, by)
    frame.require_additive(place)
    values = frame.values(place)
    for rows in frame.groups(by).values():
        whole = numbers.total(values[at] for at in rows)
        for at in rows:
            values[at] = numbers.quotient(values[at], whole)
    return frame.beside(*stored(_variant(frame.fields[place], "share", additive=not by), values))


def _ranked(asked: Computation, frame: Frame, by: list[int]) -> Frame:
    """Ties share a rank and leave a gap after it, as with SQL's RANK. NULL has none, and comes last."""
    place = frame.measure(asked.column, by)
    values, order = frame.values(place), list[tuple[int, int | None]]()
    for rows in frame.groups(by).values():
        rising = sorted(values[at] for at in rows if values[at] is not None)
        ranks = {at: _ahead(rising, values[at], asked.ascending) + 1 for at in rows if values[at] is not None}
        order += sorted(ranks.items(), key=lambda pair: pair[1])
        order += [(at, None) for at in rows if at not in ranks]
    kept = [(at, rank) for at, rank in order if not asked.top or (rank and rank <= asked.top)]
    ordered = replace(frame, rows=[frame.rows[at] for at, _ in kept])
    return ordered.beside(_variant(frame.fields[place], "rank", "integer"), [rank for _, rank in kept])


def _ahead(rising: Sequence[Decimal], value: Decimal, ascending: bool) -> int:
    return bisect_left(rising, value) if ascending else len(rising) - bisect_right(rising, value)


def _pivoted(asked: Computation, frame: Frame, by: list[int]) -> Frame:
    across = frame.place(asked.across or "")
    place = frame.measure(asked.column, [*by, across])
    by = by or [at for at, each in enumerate(frame.fields) if each.family != "number" and at != across]
    groups, headings, cells = frame.groups(by), frame.groups([across]), frame.groups([*by, across])
    require_within_bounds(len(groups), len(by) + len(headings), len(groups) * len(headings) * len("null,"))
    if len(cells) < len(frame.rows):
        frame.require_additive(place)
    values, keys = frame.values(place), _keys(frame, by, list(groups.values()))
    column, totals = stored(frame.fields[place], [numbers.total(values[at] for at in rows) for rows in cells.values()])
    by_key = dict(zip(cells, totals, strict=True))
    # Each keeps the measure's words, which it is one slice of.
    fields = [replace(column, name=_heading(frame.rows[rows[0]][across])) for rows in headings.values()]
    rows = [[*row, *(by_key.get(key + each) for each in headings)] for row, key in zip(keys.rows, groups, strict=True)]
    return Frame(frame.receipt, named_apart([*keys.fields, *fields]), rows)


def _heading(cell: Any) -> str:
    return cell if isinstance(cell, str) else to_json(cell).decode()


def _compared(asked: Computation, frame: Frame, other: Frame | None) -> Frame:
    if other is None:
        baseline = frame.measure(asked.baseline)
        place = frame.measure(asked.column, [baseline])
    else:
        near, far = joining.keys(asked, frame, other)
        place = frame.measure(asked.column, near)
        namesake = next((each.name for each in other.fields if each.name == frame.fields[place].name), None)
        theirs = other.measure(asked.baseline or namesake, far)
        if theirs in far:
            raise Refusal("invalid_input", "Rows are matched on that column. Name another as the `baseline`.")
        baseline = len(frame.fields) + sum(at not in far for at in range(theirs))
        frame = joining.join(frame, other, near, far, asked.keep)
    pairs = list(zip(frame.values(place), frame.values(baseline), strict=True))
    first, second = frame.fields[place], frame.fields[baseline]
    if asked.operation == "growth":
        return frame.beside(*stored(_variant(first, "growth"), [numbers.growth(*pair) for pair in pairs]))
    # A row with only one of the two drops out, and then the differences no longer add up to that of the totals.
    additive = first.additive and second.additive and all(pair.count(None) != 1 for pair in pairs)
    column = _variant(first, "difference", first.type if first.type == second.type else "decimal", additive)
    return frame.beside(*stored(column, [numbers.difference(*pair) for pair in pairs]))


def _keys(frame: Frame, by: Sequence[int], groups: Sequence[Sequence[int]]) -> Frame:
    fields = [replace(frame.fields[place], additive=False) for place in by]
    return Frame(frame.receipt, fields, [[frame.rows[rows[0]][place] for place in by] for rows in groups])


def _variant(column: Field, variant: str, kind: str = "decimal", additive: bool = False) -> Field:
    """Named as a product names one. It is not the thing that the column's own words name, so it has none."""
    return Field(f"{column.name}:{variant}", kind, additive=additive)


_WITHIN_GROUPS = {
    "sum": _totalled,
    "average": _totalled,
    "min": _extreme,
    "max": _extreme,
    "count": _counted,
    "share": _shared,
    "rank": _ranked,
    "pivot": _pivoted,
}
