"""Reads a value from outside as one of a column's type, so that the warehouse never has to guess."""

from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

from apps.core.refusal import shown
from apps.warehouse.catalogue import MOMENTS, ValueType
from apps.warehouse.periods import ISO_DATE

_EXAMPLES: dict[ValueType, str] = {
    **dict.fromkeys(MOMENTS, "2000-01-01"),
    "boolean": "true",
    "time": "00:00:00",
    "uuid": str(UUID(int=0)),
}


def read_literal(kind: ValueType, value: object) -> Any:
    """Raises a ValueError that ends a sentence about the column: "needs a whole number, not 'x'"."""
    read, example = _READERS[kind]
    try:
        if isinstance(value, str | int | float):
            return read(str(value).lower() if isinstance(value, bool) else str(value))
    except (ArithmeticError, KeyError, ValueError):
        pass
    raise ValueError(f"needs {example}, not {shown(value)}")


def example_of(kind: ValueType) -> str:
    """A value that `read_literal` accepts."""
    return _EXAMPLES.get(kind, "0")


def _number(text: str) -> Decimal:
    number = Decimal(text)
    if not number.is_finite() or abs(number.adjusted()) > 37 or len(text) > 100:
        raise ValueError
    return number


def _integer(text: str) -> int:
    number = _number(text)
    if number != int(number) or abs(number) >= 2**63:
        raise ValueError
    return int(number)


def _text(text: str) -> str:
    if b"\x00" in text.encode():
        raise ValueError
    return text


def _date_or_time(text: str) -> date:
    if not ISO_DATE.match(text):
        raise ValueError
    return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)


def _date(text: str) -> date:
    if isinstance(day := _date_or_time(text), datetime):
        raise ValueError
    return day


def _time(text: str) -> time:
    if (moment := time.fromisoformat(text)).tzinfo:
        raise ValueError
    return moment


_READERS: dict[ValueType, tuple[Callable[[str], object], str]] = {
    "integer": (_integer, "a whole number"),
    "decimal": (_number, "a number such as 12.50"),
    "float": (_number, "a number such as 12.5"),
    "boolean": ({"true": True, "false": False}.__getitem__, "true or false"),
    "text": (_text, "text"),
    "other": (_text, "text"),
    "uuid": (UUID, "a UUID"),
    "date": (_date, "a date such as 2024-03-31"),
    "timestamp": (_date_or_time, "a date such as 2024-03-31, or a time such as 2024-03-31T14:30:00"),
    "timestamptz": (_date_or_time, "a date such as 2024-03-31, or a time such as 2024-03-31T14:30:00Z"),
    "time": (_time, "a time with no zone, such as 14:30:00"),
}
