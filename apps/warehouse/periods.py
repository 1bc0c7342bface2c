"""The calendar's periods."""

import re
from datetime import date, timedelta

from apps.warehouse.dialect import Grain

# Python would also read 2024-W13 as one day, and the offset in 2024-03-31+02:00 as a time.
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]|$)")

# As months and days.
LENGTHS: dict[Grain, tuple[int, int]] = {
    "day": (0, 1),
    "week": (0, 7),
    "month": (1, 0),
    "quarter": (3, 0),
    "year": (12, 0),
}


def first_day(day: date, grain: Grain) -> date:
    if months := LENGTHS[grain][0]:
        return day.replace(month=day.month - (day.month - 1) % months, day=1)
    return day - timedelta(days=day.weekday() if grain == "week" else 0)


def last_day(day: date, grain: Grain) -> date:
    """Raises OverflowError at the calendar's end."""
    months, days = LENGTHS[grain]
    return first_day(first_day(day, grain) + timedelta(days=31 * months + days), grain) - timedelta(days=1)
