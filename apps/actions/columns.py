"""One attribute of an action's target: which values it takes, and how they are kept, compared and shown."""

from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Context, Decimal
from math import isclose
from typing import Any, cast

import re2

from apps.actions.content import Breach, Proven
from apps.actions.manifest import Domain
from apps.core.refusal import Refusal, nearest, shown
from apps.ontology.facts import Attribute
from apps.warehouse.catalogue import MOMENTS, NUMBERS, TIMES
from apps.warehouse.dialect import Dialect, json_float
from apps.warehouse.literals import read_literal

# A value just as the warehouse holds it, in a form that JSON can keep. Bytes are `{"hex": ...}`.
Cell = bool | int | float | str | dict[str, str] | None

_WIDE = Context(prec=2000)
_QUIET = re2.Options()
_QUIET.log_errors = False


def cell_of(fetched: Any) -> Cell:
    if isinstance(fetched, bytes):
        return {"hex": fetched.hex()}
    return cast(Cell, json_float(fetched) if isinstance(fetched, float) else fetched)


def bound(cell: Cell, dialect: Dialect) -> object:
    """The cell, as the driver should be given it."""
    if isinstance(cell, dict):
        return bytes.fromhex(cell["hex"])
    return None if cell is None else dialect.parameter(cell)


class Column:
    def __init__(self, name: str, attribute: Attribute, domain: Domain, dialect: Dialect, proven: Proven) -> None:
        self.name, self.shape, self.domain, self._dialect = name, attribute.shape, domain, dialect
        self._decode = dialect.decoder(self.shape)
        place = "attributes", name
        self._low = self.limit(domain.min, *place, "min")
        self._high = self.limit(domain.max, *place, "max")
        if None not in (self._low, self._high) and self._low > self._high:
            raise Breach("A2", f"the min of {name} is above its max, so no value could pass", *place)
        self._length = min(domain.max_length, proven.lengths.get(name, domain.max_length))
        self._range = [Decimal(end) for end in proven.ranges.get(name, ())]
        if attribute.codes and (strays := [each for each in domain.values or () if each not in attribute.codes]):
            why = f"{shown(strays[0])} is not among the values that the ontology allows for {name}"
            raise Breach("A2", why, *place, "values", suggestions=nearest(strays[0], attribute.codes))
        self.choices = domain.values or sorted(attribute.codes)
        self._choices = {self._stated(each, *place, "values") for each in self.choices}
        if domain.pattern is not None and self.shape.type not in ("text", "other"):
            raise Breach("A2", f"{name} is of type {self.shape.type}, so it takes no pattern", *place, "pattern")
        try:
            self._pattern = None if domain.pattern is None else re2.compile(domain.pattern, _QUIET)
        except re2.error:
            raise Breach("A2", f"the pattern for {name} is not valid in RE2's syntax", *place, "pattern") from None

    def limit(self, text: str | None, *path: str | int) -> Any:
        """A bound that the manifest sets on it."""
        if text is not None and self.shape.type not in (*NUMBERS, *TIMES):
            raise Breach("A2", f"{self.name} is of type {self.shape.type}, so it takes no bound", *path)
        return None if text is None else self._stated(text, *path)

    def read(self, given: object) -> Any:
        """A value that an agent gave, as one of this type."""
        try:
            if isinstance(given, float) and self.shape.type == "decimal" and float(f"{given:.15g}") != given:
                raise ValueError("has more digits than a JSON number keeps. Give it as text")
            if isinstance(given, dict | list) and self.shape.type == "other":
                raise ValueError('needs text in the warehouse\'s own spelling, such as "{1,2}" or "{\\"a\\": 1}"')
            return self._typed(given)
        except ValueError as misfit:
            raise self._outside(str(misfit)) from None

    def allow(self, given: object) -> Cell:
        """The cell that would be written for a value, if the domain allows it."""
        if given is None:
            if not self.domain.nullable:
                raise self._outside("cannot be made empty")
            return None
        value = self.read(given)
        if self._choices and value not in self._choices:
            near = nearest(str(given), self.choices)
            raise self._outside(f"cannot be {shown(given)}. Use one such as {', '.join(near)}", near)
        if self._low is not None and value < self._low:
            raise self._outside(f"must be at least {self.domain.min}, and {shown(given)} is not")
        if self._high is not None and value > self._high:
            raise self._outside(f"must be at most {self.domain.max}, and {shown(given)} is not")
        if isinstance(value, str) and len(value) > self._length:
            raise self._outside(f"takes at most {self._length:,} characters, and was given {len(value):,}")
        if self._range and not self._range[0] <= value <= self._range[1]:
            raise self._outside(f"holds numbers from {self._range[0]} to {self._range[1]}, and not {shown(given)}")
        if self._pattern and not self._pattern.fullmatch(value):
            raise self._outside(f"must match {self.domain.pattern}, and {shown(given)} does not")
        return self.cell(value)

    def cell(self, value: Any) -> Cell:
        number = self._scaled(value) if isinstance(value, Decimal) else value
        # With a space before the time, as both engines write it themselves.
        cell = cell_of(str(value) if isinstance(value, date | time) else self._dialect.parameter(number))
        if self.shape.type == "decimal" and self.value(cell) != value:
            raise self._outside(f"cannot hold all the digits of {value}. Round it first")
        return cell

    def show(self, cell: Cell) -> Any:
        """Its JSON form, as a read would give it."""
        if isinstance(cell, dict):
            return cell["hex"]
        if isinstance(cell, str) and self.shape.type in MOMENTS and cell[10:11] == " ":
            cell = f"{cell[:10]}T{cell[11:]}"
        with suppress(ArithmeticError, TypeError, ValueError):
            return self._decode(cell) if self._decode and cell is not None else cell
        return cell

    def value(self, cell: Cell) -> Any:
        """What the cell means, or None if it is empty or not of this type."""
        with suppress(ValueError):
            return self._typed(self.show(cell))
        return None

    def same(self, one: Cell, other: Cell) -> bool:
        return one == other or ((meant := self.value(one)) is not None and meant == self.value(other))

    def kept(self, written: Cell, stored: Cell) -> bool:
        """Whether the warehouse stored what it was given. It may narrow a float."""
        if self.shape.type == "float" and None not in (meant := self.value(written), held := self.value(stored)):
            return isclose(meant, held, rel_tol=1e-6)
        return self.same(written, stored)

    def _typed(self, given: object) -> Any:
        kind = self.shape.type
        value = read_literal(kind, given)
        if kind == "timestamptz":
            if not getattr(value, "tzinfo", None) or not 1 < value.year < 9999:
                raise ValueError(f"needs a time with Z or an offset, such as 2024-03-31T14:30:00Z, not {shown(given)}")
            return value.astimezone(UTC)
        if kind == "timestamp":
            if getattr(value, "tzinfo", None):
                raise ValueError("has no time zone. Give the time without Z or an offset")
            return value if isinstance(value, datetime) else datetime.combine(value, time.min)
        return value.rstrip(" ") if self.shape.padded else value

    def _scaled(self, number: Decimal) -> Decimal | float:
        if self.shape.type == "float":
            return float(number)
        places = self.shape.scale
        scaled = Decimal(f"{number:f}") if places is None else _WIDE.quantize(number, Decimal(1).scaleb(-places))
        if scaled != number:
            raise self._outside(f"holds {places} decimal places, so {number} would be rounded. Round it first")
        return scaled

    def _stated(self, text: str, *path: str | int) -> Any:
        try:
            return self._typed(text)
        except ValueError as misfit:
            raise Breach("A2", f"{self.name} {misfit}", *path) from None

    def _outside(self, problem: str, suggestions: list[str] | None = None) -> Refusal:
        return Refusal("outside_domain", f"{self.name} {problem}.", status=422, suggestions=suggestions or ())
