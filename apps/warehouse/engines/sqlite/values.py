"""Decimals and times, which SQLite lacks, rebuilt from the floats and text that it holds.

SQLite's own functions guess: they read '1,200' as 1, 20240331 as a day in 1970, and a date that they cannot parse as
NULL. These raise, so that the read is refused.
"""

import sqlite3
from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta
from decimal import Context, Decimal
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from apps.warehouse.catalogue import Shape
from apps.warehouse.dialect import Grain, json_float
from apps.warehouse.periods import ISO_DATE, first_day

# Wide enough that a sum of any doubles is exact, and so the same in any order.
_EXACT = Context(prec=700)
_OPERATIONS = {
    "add": _EXACT.add,
    "sub": _EXACT.subtract,
    "mul": _EXACT.multiply,
    "mod": _EXACT.remainder,
    "div": Context(prec=20).divide,
}
# From 1973 to 2286. A number outside it is more likely milliseconds, a Julian day or YYYYMMDD.
_UNIX_SECONDS = (10**8, 10**10)


def install(link: sqlite3.Connection) -> None:
    totals: Any = _Sum
    averages: Any = _Average
    link.create_window_function("assay_sum", 1, totals)
    link.create_aggregate("assay_avg", 1, averages)
    link.create_function("assay_later", 4, _later, deterministic=True)
    link.create_function("assay_calculate", 3, _calculate, deterministic=True)
    link.create_function("assay_period", 3, _period, deterministic=True)
    link.create_function("assay_time", 2, _time, deterministic=True)
    link.create_function("assay_unreadable", 1, _unreadable, deterministic=True)


def stored(value: object) -> object:
    """The value as `assay_time` and the columns would give it."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return int(value) if value == int(value) and abs(value) < 2**63 else float(value)
    return value


def decoded(shape: Shape, value: Any) -> object:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, str):
        return value
    if shape.type == "decimal":
        number = _decimal(value)
        places = max(shape.scale or 0, len(f"{number:f}".partition(".")[2]))
        return f"{number:.{places}f}"
    if shape.type == "boolean":
        return bool(value)
    return json_float(value) if isinstance(value, float) or shape.type == "float" else value


def _decimal(number: float) -> Decimal:
    """A double holds fifteen digits faithfully. Any after those are noise from binary arithmetic."""
    if isinstance(number, int):
        return Decimal(number)
    # Adding zero turns -0.0 into 0.0, and raises for text.
    return Decimal(f"{number + 0.0:.15g}")


def _calculate(operation: str, left: float | None, right: float | None) -> float | None:
    if left is None or right is None:
        return None
    return float(_OPERATIONS[operation](_decimal(left), _decimal(right)))


class _Sum:
    def __init__(self) -> None:
        self.total, self.count, self.whole = Decimal(), 0, True

    def step(self, value: float | None) -> None:
        if value is not None:
            self.total = _EXACT.add(self.total, _decimal(value))
            self.count += 1
            self.whole &= isinstance(value, int)

    def value(self) -> float | None:
        return None if not self.count else int(self.total) if self.whole else float(self.total)

    def finalize(self) -> float | None:
        return self.value()


class _Average(_Sum):
    def value(self) -> float | None:
        return float(self.total / self.count) if self.count else None


def _moment(value: object) -> datetime:
    if isinstance(value, int | float) and _UNIX_SECONDS[0] <= value < _UNIX_SECONDS[1]:
        return datetime.fromtimestamp(value, UTC)
    if not isinstance(value, str) or not ISO_DATE.match(value):
        raise ValueError
    moment = datetime.fromisoformat(value)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _time(value: Any, kind: str) -> str | None:
    """One spelling to a value, which sorts as the times do, and is also its form in JSON."""
    if value in (None, ""):
        return None
    if kind == "time":
        return time.fromisoformat(value).isoformat()
    moment = _moment(value)
    if kind == "date":
        return moment.date().isoformat()
    return (moment if kind == "timestamptz" else moment.replace(tzinfo=None)).isoformat()


def _period(value: object, grain: Grain, time_zone: str) -> str | None:
    return None if value in (None, "") else _first_day(_moment(value).astimezone(ZoneInfo(time_zone)).date(), grain)


def _later(value: object, months: int, days: int, time_zone: str) -> str | None:
    if value in (None, ""):
        return None
    local = _moment(value).astimezone(ZoneInfo(time_zone)).replace(tzinfo=None) + timedelta(days=days)
    year, before = divmod(local.year * 12 + local.month - 1 + months, 12)
    if local.day > (last := monthrange(year, before + 1)[1]):
        return datetime.combine(date(year, before + 1, last), time.max).isoformat()
    return local.replace(year, before + 1).isoformat()


@lru_cache(maxsize=4096)
def _first_day(day: date, grain: Grain) -> str:
    return first_day(day, grain).isoformat()


def _unreadable(value: object) -> None:
    """An empty text is what an import from CSV leaves for NULL."""
    if value not in (None, ""):
        raise ValueError
