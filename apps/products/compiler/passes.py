"""Which scans can share one pass over their table, each taking its own slice of the rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

from apps.ontology.expressions.formulas import NOW
from apps.products.compiler.conditions import Condition
from apps.products.compiler.paths import first_fan
from apps.products.compiler.plan import METRIC, REQUEST, Plan, Scan, Test
from apps.products.compiler.timing import distance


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


def passes(plan: Plan) -> Iterator[Pass]:
    """An earlier period shares a pass with the current one, which the planner always scans."""
    shared: dict[tuple[str, tuple[Test, ...]], list[tuple[int, Scan]]] = {}
    for number, scan in enumerate(plan.scans):
        own = tuple(test for test in scan.tests if test.group == METRIC)
        # Only a test on a to-one path can be put to each row in turn.
        apart = own if any(first_fan(test.path) is not None for test in own) else ()
        shared.setdefault((scan.entity, apart), []).append((number, scan))
    for (_, apart), scans in shared.items():
        yield _pass(plan, scans, own_are_shared=bool(apart) or len(scans) == 1)


def _pass(plan: Plan, scans: list[tuple[int, Scan]], *, own_are_shared: bool) -> Pass:
    first, timed, bounds = scans[0][1], [], []
    if plan.time is not None and (lags := {scan.lag for _, scan in scans} - {NOW}):
        time, path = plan.fields[plan.time], first.field_paths[plan.time]
        on_time = (time.attribute, path, REQUEST)
        timed = [test for test in first.tests if (test.condition.member.attribute, test.path, test.group) == on_time]
        reach = max(31 * months + days for months, days in (distance(lag, time) for lag in lags))
        bounds = [replace(test, condition=each) for test in timed for each in _widened(test.condition, reach)]
    slices = [
        Slice(number, scan, [] if own_are_shared else [test for test in scan.tests if test.group == METRIC], timed)
        for number, scan in scans
    ]
    tests = [test for test in first.tests if test not in timed and test not in slices[0].own]
    fences = {path: fence for _, scan in scans for path, fence in scan.fences.items()}
    return Pass(replace(first, tests=tests + bounds, fences=fences), slices)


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
