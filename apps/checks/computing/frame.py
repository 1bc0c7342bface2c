"""A result as the operations see it, and what each may require of one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from typing import Any

from pydantic_core import to_json

from apps.checks.computing import numbers
from apps.checks.computing.numbers import Number
from apps.core.refusal import Refusal, choices, nearest, shown, unknown

MAX_ROWS = 10_000
MAX_COLUMNS = 500
MAX_BYTES = 10_000_000

Row = Sequence[Any]

_READERS: dict[str, Callable[[Any], Any]] = {
    "number": numbers.read,
    "boolean": bool,
    "time": time.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "timestamptz": datetime.fromisoformat,
    "text": lambda cell: cell if isinstance(cell, str) else to_json(cell).decode(),
}


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    type: str = "other"
    label: str = ""
    synonyms: Sequence[str] = ()
    additive: bool = False
    codes: Mapping[str, str] = field(default_factory=dict)

    @property
    def family(self) -> str:
        """Cells compare only within one. Dates and UUIDs have a single spelling, so they compare as text."""
        if self.type in ("integer", "decimal", "float"):
            return "number"
        return self.type if self.type in _READERS else "text"


@dataclass(frozen=True, slots=True)
class Frame:
    receipt: str
    fields: Sequence[Field]
    rows: Sequence[Row]
    truncated: bool = False

    def place(self, name: str) -> int:
        names = [each.name for each in self.fields]
        if name not in names:
            raise unknown(f"column of {self.receipt}", name, names, code="unknown_column")
        if names.count(name) > 1:
            message = f"{self.receipt} has several columns named {shown(name)}. Read again, and give each its own name."
            raise Refusal("unknown_column", message)
        return names.index(name)

    def measure(self, name: str | None, beside: Sequence[int] = ()) -> int:
        """The place of a column of numbers. It need not be named if it is the only one, apart from those `beside`."""
        known = [each.name for at, each in enumerate(self.fields) if each.family == "number" and at not in beside]
        if name is None and len(known) != 1:
            message = f"Name the column of numbers in `column`. {choices('', known)}"
            raise Refusal("invalid_input", message, suggestions=nearest("", known))
        place = self.place(known[0] if name is None else name)
        if (found := self.fields[place]).family != "number":
            message = f"{shown(name)} is of type {found.type}. Name a column of numbers. {choices('', known)}"
            raise Refusal("not_a_number", message, suggestions=nearest("", known))
        return place

    def values(self, place: int) -> list[Any]:
        """A column's cells as they compare, so that 1.0 equals 1 and a moment equals itself in another zone."""
        column = self.fields[place]
        read = _READERS[column.family]
        try:
            return [None if row[place] is None else read(row[place]) for row in self.rows]
        except (ArithmeticError, TypeError, ValueError):
            message = (
                f"{shown(column.name)} holds a value that is not an ordinary {column.family}, such as an infinity. "
                "Read again, with a filter that leaves it out."
            )
            raise Refusal("mistyped_data", message, status=409) from None

    def groups(self, places: Sequence[int]) -> dict[tuple[Any, ...], list[int]]:
        """Row numbers by key, in order of appearance. NULL is one group, and with no key there is always one."""
        groups: dict[tuple[Any, ...], list[int]] = {} if places else {(): list(range(len(self.rows)))}
        for number, key in enumerate(zip(*map(self.values, places), strict=True)):
            groups.setdefault(key, []).append(number)
        return groups

    def beside(self, column: Field, cells: Sequence[Any]) -> "Frame":
        rows = [[*row, cell] for row, cell in zip(self.rows, cells, strict=True)]
        return replace(self, fields=named_apart([*self.fields, column]), rows=rows)

    def require_whole(self) -> None:
        if self.truncated:
            message = (
                f"{self.receipt} holds only the first rows of its read, so this could be wrong for the whole. "
                "Read again with a higher `limit` or a narrower filter, or ask the read itself for this number."
            )
            raise Refusal("truncated_result", message, status=409)

    def require_additive(self, place: int) -> None:
        if not (column := self.fields[place]).additive:
            message = (
                f"{shown(column.name)} does not add up across rows: it is an average, a ratio, a distinct count or a "
                "key, or its groups overlap, or a join repeated it. Read it at the grain that you want, "
                "or total it before the join."
            )
            raise Refusal("not_additive", message, status=409)


def stored(column: Field, results: Sequence[Number]) -> tuple[Field, list[Any]]:
    """Integers stay so while JSON readers can hold them. Any other number is a decimal, which is written as text."""
    if column.type == "integer" and all(each == int(each) and -(2**63) < each < 2**63 for each in results if each):
        return column, [None if each is None else int(each) for each in results]
    return replace(column, type="decimal"), list(map(numbers.written, results))


def named_apart(fields: Sequence[Field]) -> list[Field]:
    """A name that is already taken gets _2, _3 and so on."""
    apart: dict[str, Field] = {}
    for each in fields:
        name, number = each.name, 1
        while name in apart:
            name = f"{each.name}_{(number := number + 1)}"
        apart[name] = replace(each, name=name)
    return list(apart.values())


def require_within_bounds(rows: int, columns: int, size: int) -> None:
    for count, limit, unit in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns"), (size, MAX_BYTES, "bytes")):
        if count > limit:
            message = f"The result would have {count:,} {unit}, and the most is {limit:,}. Filter or sum first."
            raise Refusal("too_large", message, status=413)
