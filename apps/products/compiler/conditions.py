"""Checks a filter's values against its attribute's type, so that the warehouse never has to guess."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from apps.core.refusal import Refusal
from apps.ontology.filters import Op
from apps.products.compiler.members import Member
from apps.warehouse.catalogue import Shape
from apps.warehouse.literals import read_literal
from apps.warehouse.periods import first_day, last_day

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
    try:
        return read_literal(member.shape.type, value)
    except ValueError as misfit:
        raise Refusal("invalid_filter", f"The filter on {member} {misfit}.") from None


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
