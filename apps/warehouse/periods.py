"""The calendar's periods."""

from datetime import date, timedelta

from apps.warehouse.dialect import Grain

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
