"""One value: its period, its move in time, and whether it passes a filter."""

import operator
from calendar import monthrange
from datetime import date, datetime, timedelta

COMPARISONS = {"eq": operator.eq, "lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
# In months and days, from the finest.
PERIODS = {"day": (0, 1), "week": (0, 7), "month": (1, 0), "quarter": (3, 0), "year": (12, 0)}


def _local(zone, value):
    return value.astimezone(zone).replace(tzinfo=None) if isinstance(value, datetime) and value.tzinfo else value


def _day(zone, value):
    return _local(zone, value).date() if isinstance(value, datetime) else value


def at_grain(zone, value, grain):
    if value is None or not grain:
        return value
    day = _day(zone, value)
    return {
        "day": day,
        "week": day - timedelta(days=day.isoweekday() - 1),
        "month": date(day.year, day.month, 1),
        "quarter": date(day.year, max(month for month in (1, 4, 7, 10) if month <= day.month), 1),
        "year": date(day.year, 1, 1),
    }[grain]


def moved(zone, value, months, days):
    """A local time, which has no zone."""
    if value is None:
        return None
    value = _local(zone, value)
    year, month = divmod(value.year * 12 + value.month - 1 + months, 12)
    day = min(value.day, monthrange(year, month + 1)[1])
    if day < value.day and isinstance(value, datetime):
        value = value.replace(hour=23, minute=59, second=59, microsecond=999_999)
    return value.replace(year=year, month=month + 1, day=day) + timedelta(days=days)


def holds(zone, value, op, operands):
    def compares(op, operand):
        if type(operand) is date:
            return COMPARISONS[op](_day(zone, value), operand)
        if isinstance(operand, datetime) and value.tzinfo:
            return COMPARISONS[op](value, operand.replace(tzinfo=operand.tzinfo or zone))
        return COMPARISONS[op](value, _local(zone, operand))

    if value is None or op in ("is_null", "not_null"):
        return op in ("is_null", "ne", "not_in") if value is None else op == "not_null"
    if op in ("in", "ne", "not_in"):
        return any(compares("eq", each) for each in operands) == (op == "in")
    if op == "between":
        return compares("gte", operands[0]) and compares("lte", operands[1])
    return operands[0] in value if op == "contains" else compares(op, operands[0])
