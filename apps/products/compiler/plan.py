"""A plan: what is aggregated at which grain, and along which joins."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from apps.ontology.expressions.formulas import NOW, Formula, Lag
from apps.products.compiler.conditions import Condition
from apps.products.compiler.members import Member
from apps.products.compiler.paths import Hop, Path, first_fan

# The groups of tests. Those after these two are the row rules', one each.
REQUEST, METRIC = 0, 1


@dataclass(frozen=True, slots=True)
class Test:
    condition: Condition
    path: Path
    # Beyond one 1:N hop, the tests of a group are put to the same far row.
    group: int = REQUEST


@dataclass(frozen=True, slots=True)
class Scan:
    """One pass over one entity's rows. Each metric is aggregated in a scan of its own entity, and nowhere else."""

    entity: str
    # Aggregates, which share their own filters. With none, the scan only finds the groups or, in a plan with no
    # measures, lists rows.
    metrics: list[str]
    # The path to each of the plan's fields.
    field_paths: list[Path]
    tests: list[Test]
    # By a path that ends at ruled rows: the tests that leave only those which the end user may see.
    fences: dict[Path, list[Test]] = field(default_factory=dict)
    lag: Lag = NOW

    def paths(self) -> Iterator[Path]:
        yield from self.field_paths
        yield from (test.path for tests in (self.tests, *self.fences.values()) for test in tests)


@dataclass(frozen=True, slots=True)
class Plan:
    # The fields' names, then those of the metrics that were asked for.
    names: list[str]
    fields: list[Member]
    # By name: the metrics that were asked for, then any that only a filter names. None means plain rows.
    measures: dict[str, Formula]
    # The request's filters: on rows, and on measures.
    conditions: list[Condition]
    having: list[Condition]
    scans: list[Scan]
    # The position of the field that running totals run along, and that lags count back from.
    time: int | None
    # Each column's position in `names`, and whether it descends.
    order: list[tuple[int, bool]]
    limit: int

    @property
    def metrics(self) -> list[str]:
        return self.names[len(self.fields) :]

    def hops(self) -> list[Hop]:
        return list(dict.fromkeys(hop for scan in self.scans for path in scan.paths() for hop in path))

    def entities(self) -> set[str]:
        return {*(scan.entity for scan in self.scans), *(hop.target for hop in self.hops())}

    def overlapping(self) -> set[str]:
        """The metrics whose rows can each fall in several groups."""
        scans = (scan for scan in self.scans if any(first_fan(path) is not None for path in scan.field_paths))
        fanned = {metric for scan in scans for metric in scan.metrics}
        return {name for name in self.metrics if any(term.metric in fanned for term in self.measures[name].terms)}

    def __str__(self) -> str:
        """It holds no filter value."""
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        for scan in self.scans:
            yield from self._scan_lines(scan)
        if len(self.scans) > 1:
            yield "merge the groups"
        for name, formula in self.measures.items():
            if formula.sql:
                along = f", along {self.fields[self.time]}" if formula.timed and self.time is not None else ""
                yield f"work out {name}{along}"
        for each in self.having:
            yield f"keep the groups where {each.member} {each.op}"
        if self.order:
            yield f"order by {', '.join('-' * descends + self.names[index] for index, descends in self.order)}"
        yield f"limit {self.limit}"

    def _scan_lines(self, scan: Scan) -> Iterator[str]:
        def via(path: Path) -> str:
            return f" via {', '.join(map(str, path))}" if path else ""

        lags = ((scan.lag.periods, "period"), (scan.lag.years, "year"))
        back = "".join(f", {count} {unit}{'s' * (count > 1)} earlier" for count, unit in lags if count)
        work = f"aggregate {', '.join(scan.metrics)} over" if scan.metrics else "find the groups of"
        yield f"{work} {scan.entity}{back}" if self.measures else f"list {scan.entity}"
        for member, path in zip(self.fields, scan.field_paths, strict=True):
            yield f"  {'group by' if self.measures else 'show'} {member}{via(path)}"
        for test in scan.tests:
            whose = {REQUEST: "", METRIC: " (the metric's own filter)"}.get(test.group, " (a row rule)")
            reach = "" if first_fan(test.path) is None else "any "
            yield f"  where {reach}{test.condition.member} {test.condition.op}{via(test.path)}{whose}"
        for entity in dict.fromkeys(path[-1].target for path in scan.fences):
            yield f"  join only the rows of {entity} that the row rules allow"
