"""Finds the time that a running total runs along, and that an earlier period is counted back from."""

import re

from apps.core.refusal import Refusal
from apps.ontology.expressions.formulas import Formula, Lag
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.members import GRAINS, Member
from apps.products.compiler.paths import Path, first_fan
from apps.products.compiler.plan import REQUEST, Scan
from apps.warehouse.catalogue import MOMENTS
from apps.warehouse.periods import LENGTHS

# In a column's name, the sign that it is a part of a date.
_PERIOD_WORDS = {"year", "yr", "quarter", "qtr", "month", "week", "period"}
_DAY_WORDS = {"day", "date", "datekey", "weekday", "yyyymm", "yyyymmdd"}


def time_field(blueprint: Blueprint, name: str, fields: list[Member], scans: list[Scan]) -> int:
    """The finest grain of the request's one time. Beside its year, a month's running total is the year to date."""
    grained = [index for index, each in enumerate(fields) if each.grain]
    times = ({(fields[index].attribute, scan.field_paths[index]) for index in grained} for scan in scans)
    # Under a second spelling, the same grain would count as another dimension, and restart a running total.
    if any(len(each) != 1 for each in times) or len({fields[index].grain for index in grained}) < len(grained):
        offers = [f"{each}:month" for each, member in blueprint.members.items() if member.stored.type in MOMENTS]
        message = (
            f"{name} goes by time, so it needs exactly one time among the dimensions, with a grain such as :month."
        )
        raise Refusal("time_required", message, suggestions=sorted(offers)[:10])
    index = min(grained, key=lambda index: list(GRAINS).index(str(fields[index].grain)))
    for scan in scans:
        if (fan := first_fan(path := scan.field_paths[index])) is not None:
            message = (
                f"{name} cannot go by {fields[index]}: the hop {path[fan]} puts one {scan.entity} in several periods."
            )
            raise Refusal("grain_conflict", f"{message} Use a time of {scan.entity}'s own.")
        for other, other_path in zip(fields, scan.field_paths, strict=True):
            if not other.grain and (other.attribute, other_path) == (fields[index].attribute, path):
                raise Refusal(
                    "time_required", f"{name} goes by {fields[index]}. Leave {other} out, or give it a grain."
                )
    return index


def require_lining_up(name: str, formula: Formula, time: Member, fields: list[Member]) -> None:
    """Each period must have one earlier period, which lies within one period of each coarser grain."""
    if time.grain in ("day", "week") and any(term.lag.years for term in formula.terms):
        message = f"{name} looks a year back, and {time.grain}s do not line up from year to year. Ask by month."
        raise Refusal("grain_conflict", message, suggestions=[f"{str(time).rpartition(':')[0]}:month"])
    coarser = [each for each in fields if each.grain and each != time]
    if time.grain == "week" and coarser and any(term.lag.periods for term in formula.terms):
        message = f"{name} looks a week back, and a week can lie in two {coarser[0].grain}s. Leave {coarser[0]} out."
        raise Refusal("grain_conflict", message)


def require_time_alone(blueprint: Blueprint, fields: list[Member], index: int, scan: Scan) -> None:
    """Only the time itself can be moved back. A calendar's `year` would stay, and cut the earlier period off."""
    time, path = fields[index], scan.field_paths[index]
    entity = blueprint.facts.entities[time.entity]
    is_calendar = bool(path) and (entity.key == [time.attribute] or entity.enforces_unique([time.attribute]))
    arrival = dict(path[-1].columns) if path else {}

    def tells_the_time(member: Member, way: Path) -> bool:
        words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", member.attribute).lower()))
        is_named = bool(words & (_PERIOD_WORDS if member.stored.type in MOMENTS else _PERIOD_WORDS | _DAY_WORDS))
        if way == path:
            return member.attribute != time.attribute and (is_calendar or is_named)
        if way == path[:-1] and member.attribute in arrival:
            return arrival[member.attribute] == time.attribute or is_calendar or is_named
        beyond = way[len(path)].columns if len(way) > len(path) and way[: len(path)] == path else ()
        return any(near == time.attribute for near, _ in beyond) or bool(beyond and is_calendar)

    asked = [(test.condition.member, test.path) for test in scan.tests if test.group == REQUEST]
    for member, way in [*zip(fields, scan.field_paths, strict=True), *asked]:
        if tells_the_time(member, way):
            bare = str(time).rpartition(":")[0]
            message = (
                f"{member} goes with the time, but cannot be moved back with it, so the earlier period would be cut "
                f"off. Filter and group by {bare} alone, such as {bare}:year; or ask for the two periods as they are."
            )
            raise Refusal("time_required", message, suggestions=[f"{bare}:year"])


def distance(lag: Lag, time: Member) -> tuple[int, int]:
    """In months and days."""
    months, days = LENGTHS[time.grain or "day"]
    return lag.periods * months + lag.years * 12, lag.periods * days
