"""Which scans can share one pass over their table, each taking its own slice of the rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import cast

from apps.ontology.expressions.formulas import NOW
from apps.products.compiler.conditions import RANGES, Condition, local, upper_ends
from apps.products.compiler.members import Member
from apps.products.compiler.paths import first_fan
from apps.products.compiler.plan import METRIC, REQUEST, Plan, Scan, Test
from apps.products.compiler.timing import distance
from apps.warehouse.catalogue import Shape
from apps.warehouse.periods import first_day, last_day


@dataclass(frozen=True, slots=True)
class Slice:
    # The scan's place in the plan.
    number: int
    scan: Scan
    # Its tests that the pass does not make: its metrics' own, and the request's on the time that it looks back from.
    own: list[Test]
    timed: list[Test]


@dataclass(frozen=True, slots=True)
class Pass:
    # It has the tests that all of its slices share.
    scan: Scan
    slices: list[Slice]
    # The request's tests on time, where they keep whole periods: each slice's groups can be tested in place of rows.
    periods: list[Condition]


def passes(plan: Plan, time_zone: str) -> Iterator[Pass]:
    """An earlier period shares a pass with the current one, which the planner always scans."""
    shared: dict[tuple[str, tuple[Test, ...]], list[tuple[int, Scan]]] = {}
    for number, scan in enumerate(plan.scans):
        own = tuple(test for test in scan.tests if test.group == METRIC)
        # Only a test on a to-one path can be put to each row in turn.
        apart = own if any(first_fan(test.path) is not None for test in own) else ()
        shared.setdefault((scan.entity, apart), []).append((number, scan))
    for (_, apart), scans in shared.items():
        yield _pass(plan, scans, time_zone, own_are_shared=bool(apart) or len(scans) == 1)


def _pass(plan: Plan, scans: list[tuple[int, Scan]], time_zone: str, *, own_are_shared: bool) -> Pass:
    first, timed, bounds, whole = scans[0][1], [], [], {}
    if plan.time is not None and (lags := {scan.lag for _, scan in scans} - {NOW}):
        period, path = plan.fields[plan.time], first.field_paths[plan.time]
        on_time = (period.attribute, path, REQUEST)
        timed = [test for test in first.tests if (test.condition.member.attribute, test.path, test.group) == on_time]
        reach = max(31 * months + days for months, days in (distance(lag, period) for lag in lags))
        bounds = [replace(test, condition=each) for test in timed for each in _widened(test.condition, reach)]
        whole = {test: each for test in timed if (each := _of_periods(local(test.condition, time_zone), period))}
    slices = [
        Slice(
            number,
            scan,
            [test for test in scan.tests if test.group == METRIC and not own_are_shared],
            [test for test in timed if test not in whole],
        )
        for number, scan in scans
    ]
    tests = [test for test in first.tests if test not in timed and test not in slices[0].own]
    fences = {path: fence for _, scan in scans for path, fence in scan.fences.items()}
    return Pass(replace(first, tests=tests + bounds, fences=fences), slices, list(whole.values()))


def _widened(condition: Condition, days: int) -> Iterator[Condition]:
    """Bounds that every slice's rows are within. A test on a time that has been moved on could use no index."""
    if condition.member.grain:
        return
    if condition.op in ("lt", "lte", "between", "eq"):
        yield Condition(condition.member, "lte", condition.values[-1:])
    if condition.op in ("gt", "gte", "between", "eq") and isinstance(low := condition.values[0], date):
        with suppress(OverflowError):
            # A day more, for a change of the clocks.
            yield Condition(condition.member, "gte", (low - timedelta(days=days + 1),))


def _of_periods(condition: Condition, period: Member) -> Condition | None:
    """The same test on each period's first date, if its bounds lie between periods."""
    if condition.member.grain or condition.op not in RANGES or not period.grain:
        return None
    days, values = [], cast(tuple[date, ...], condition.values)
    for value, is_end in zip(values, upper_ends(condition.op), strict=True):
        days.append(day := value.date() if isinstance(value, datetime) else value)
        if isinstance(value, datetime) and value.time() != (time.max if is_end else time.min):
            return None
        if day.year > 9998 or day != (last_day if is_end else first_day)(day, period.grain):
            return None
    return Condition(Member("", "", Shape("date")), condition.op, tuple(days))
