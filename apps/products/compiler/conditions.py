"""Checks a filter's values against its attribute's type, so that the warehouse never has to guess."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from apps.core.refusal import Refusal, shown
from apps.ontology.filters import Op
from apps.products.compiler.members import Member
from apps.warehouse.catalogue import MOMENTS, Shape, ValueType
from apps.warehouse.periods import ISO_DATE, first_day, last_day

MAX_VALUES = 500
RANGES = ("lt", "lte", "gt", "gte", "between")

_TIMESTAMPS = ("timestamp", "timestamptz")
_NONE, _SEVERAL = (range(1), "no value"), (range(1, MAX_VALUES + 1), f"a list of 1 to {MAX_VALUES} values")
_ARITIES = {
    "is_null": _NONE,
    "not_null": _NONE,
    "in": _SEVERAL,
    "not_in": _SEVERAL,
    "between": (range(2, 3), "[low, high]"),
}

_EXAMPLES: dict[ValueType, str] = {
    **dict.fromkeys(MOMENTS, "2000-01-01"),
    "boolean": "true",
    "time": "00:00:00",
    "uuid": str(UUID(int=0)),
}


@dataclass(frozen=True, slots=True)
class Condition:
    member: Member
    op: Op
    values: tuple[object, ...]


def condition(member: Member, op: Op, value: object, time_zone: str) -> Condition:
    kind = member.shape.type
    if (op == "contains" and kind not in ("text", "other")) or (op in RANGES and kind in ("boolean", "other")):
        raise Refusal("invalid_filter", f"{member} is of type {kind}, to which {op} does not apply. Use eq or in.")
    values = tuple(_read(member, each) for each in _listed(member, op, value))
    if kind in _TIMESTAMPS and op not in RANGES and any(days := [type(each) is date for each in values]):
        if not all(days):
            raise Refusal("invalid_filter", f"The filter on {member} mixes dates with times. Give only one sort.")
        member = replace(member, grain="day")
    member, op, values = _by_days(member, op, values)
    if member.shape.type not in _TIMESTAMPS or not values:
        return Condition(member, op, values)
    ends = upper_ends(op) if op in RANGES else (False,) * len(values)
    moments = tuple(_moment(member, each, end, time_zone) for each, end in zip(values, ends, strict=True))
    return Condition(member, op, moments)


def _by_days(member: Member, op: Op, values: tuple[Any, ...]) -> tuple[Member, Op, tuple[Any, ...]]:
    """A test on periods, as one on the days that they span, which an index can answer."""
    if not (grain := member.grain) or not (op in RANGES or (op in ("eq", "in") and len(values) == 1)):
        return member, op, values
    # Not at the calendar's very ends, where a day in one zone has no time in another.
    if not all(1 < each.year < 9998 for each in values):
        return member, op, values
    low, high = values[0], last_day(values[-1], grain)
    low = low if low == first_day(low, grain) else last_day(low, grain) + timedelta(days=1)
    bounds = {"gte": (low,), "lt": (low,), "gt": (high,), "lte": (high,)}
    return replace(member, grain=None), op if op in bounds else "between", bounds.get(op, (low, high))


def local(condition: Condition, time_zone: str) -> Condition:
    """The same test, of the local time with no zone."""
    if condition.member.stored.type != "timestamptz":
        return condition
    zone = ZoneInfo(time_zone)
    values = (
        each.astimezone(zone).replace(tzinfo=None) if isinstance(each, datetime) else each for each in condition.values
    )
    return Condition(replace(condition.member, stored=Shape("timestamp")), condition.op, tuple(values))


def upper_ends(op: Op) -> tuple[bool, ...]:
    """For each bound of a range, whether a date there means that day's last moment and not its first."""
    return (False, True) if op == "between" else (op in ("lte", "gt"),)


def example_of(kind: ValueType) -> str:
    """A value that a filter on that type accepts."""
    return _EXAMPLES.get(kind, "0")


def _listed(member: Member, op: Op, value: object) -> list[object]:
    values = value if isinstance(value, list) else [] if value is None else [value]
    counts, wanted = _ARITIES.get(op, (range(1, 2), "one value. Use in for several, and is_null for NULL"))
    if len(values) not in counts:
        raise Refusal("invalid_filter", f"The {op} filter on {member} takes {wanted}.")
    return values


def _read(member: Member, value: object) -> object:
    if value is None:
        raise Refusal(
            "invalid_filter", f"The filter on {member} cannot compare with null. To find NULL, use the op is_null."
        )
    read, example = _READERS[member.shape.type]
    try:
        if isinstance(value, str | int | float):
            return read(str(value).lower() if isinstance(value, bool) else str(value))
    except (ArithmeticError, KeyError, ValueError):
        pass
    raise Refusal("invalid_filter", f"The filter on {member} needs {example}, not {shown(value)}.")


def _moment(member: Member, value: Any, end: bool, time_zone: str) -> datetime:
    # Where clocks go back at midnight, a day's last moment comes twice; `fold` picks the second.
    moment = (
        value if isinstance(value, datetime) else datetime.combine(value, time.max.replace(fold=1) if end else time.min)
    )
    if member.shape.type == "timestamp":
        if moment.tzinfo:
            raise Refusal("invalid_filter", f"{member} has no time zone. Give the time without Z or an offset.")
        return moment
    try:
        return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(time_zone)).astimezone(UTC)
    except OverflowError:
        raise Refusal(
            "invalid_filter", f"The time for {member} is past the calendar's end. Give a nearer one."
        ) from None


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
