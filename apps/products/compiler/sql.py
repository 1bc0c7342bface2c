"""Writes a plan as one SQL statement, with every value bound and every identifier quoted."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

from apps.products.compiler.blueprint import Blueprint, Member
from apps.products.compiler.conditions import Condition
from apps.products.compiler.paths import Hop, Path, first_fan
from apps.products.compiler.plan import Plan, Scan

# `ne` and `not_in` keep NULL, so that a filter and its opposite part the rows between them.
_TESTS = {
    "eq": "{0} = {1}",
    "ne": "({0} <> {1} OR {0} IS NULL)",
    "lt": "{0} < {1}",
    "lte": "{0} <= {1}",
    "gt": "{0} > {1}",
    "gte": "{0} >= {1}",
    "in": "{0} IN ({1})",
    "not_in": "({0} NOT IN ({1}) OR {0} IS NULL)",
    "between": "{0} BETWEEN {1}",
    "is_null": "{0} IS NULL",
    "not_null": "{0} IS NOT NULL",
}


@dataclass(frozen=True, slots=True)
class Statement:
    """Fetches one row more than the limit, to show whether there are more."""

    sql: str
    parameters: list[object]
    # To-one hops that no constraint backs. If there are any, each row has one more column: 0, or the place here
    # (from 1) of a hop whose far side has duplicates.
    unproven: list[Hop]


def statement(blueprint: Blueprint, plan: Plan) -> Statement:
    return _Writer(blueprint, plan).write()


def duplicates(blueprint: Blueprint, entity: str, attributes: Iterable[str]) -> str:
    """A query that has a row if two of the entity's rows agree on these attributes."""
    columns = [f"u.{blueprint.dialect.quote(name)}" for name in attributes]
    known = " AND ".join(f"{column} IS NOT NULL" for column in columns)
    return f"SELECT 1 FROM {blueprint.tables[entity]} u WHERE {known} GROUP BY {', '.join(columns)} HAVING count(*) > 1"


@dataclass(slots=True)
class _Scope:
    """A FROM clause, with what is selected from it and tested on it."""

    source: str
    aliases: dict[Path, str]
    selected: dict[int, str] = field(default_factory=dict)
    tests: list[str] = field(default_factory=list)
    # What lies beyond a 1:N hop is never joined in, where it would multiply rows. It gets a scope of its own.
    branches: dict[Path, "_Scope"] = field(default_factory=dict)

    def clauses(self) -> str:
        return f"FROM {self.source}" + (f" WHERE {' AND '.join(self.tests)}" if self.tests else "")


class _Writer:
    def __init__(self, blueprint: Blueprint, plan: Plan) -> None:
        self.blueprint, self.plan, self.dialect = blueprint, plan, blueprint.dialect
        self.parameters: list[object] = []
        self.numbers = count(1)
        self.operands = [self._bind(each) for each in plan.conditions]

    def write(self) -> Statement:
        plan, entities = self.plan, self.blueprint.facts.entities
        prefix, (columns, clauses) = ("", self._scan(plan.scans[0])) if len(plan.scans) == 1 else self._merged()
        unproven = [
            hop
            for hop in plan.hops()
            if hop.to_one and not entities[hop.target].enforces_unique(far for _, far in hop.columns)
        ]
        if unproven:
            probes = (duplicates(self.blueprint, hop.target, [far for _, far in hop.columns]) for hop in unproven)
            cases = " ".join(f"WHEN EXISTS ({probe}) THEN {place}" for place, probe in enumerate(probes, 1))
            columns.append(f"CASE {cases} ELSE 0 END")
        order = ", ".join(f"{index + 1}{' DESC' * descends} NULLS LAST" for index, descends in plan.order)
        self.parameters.append(plan.limit + 1)
        tail = f"{f' ORDER BY {order}' if order else ''} LIMIT {self.dialect.placeholder(len(self.parameters))}"
        return Statement(f"{prefix}SELECT {', '.join(columns)} {clauses}{tail}", self.parameters, unproven)

    def _scan(self, scan: Scan) -> tuple[list[str], str]:
        plan, scope = self.plan, _Scope(f"{self.blueprint.tables[scan.entity]} t0", {(): "t0"})
        for index, (member, path) in enumerate(zip(plan.fields, scan.field_paths, strict=True)):
            holder, value = self._value(scope, member, path)
            holder.selected[index] = value
        for each, operand, path in zip(plan.conditions, self.operands, scan.condition_paths, strict=True):
            holder, value = self._value(scope, each.member, path)
            test = self.dialect.contains(value, operand) if each.op == "contains" else None
            holder.tests.append(test or _TESTS[each.op].format(value, operand))
        for path, branch in scope.branches.items():
            self._attach(scope, path, branch)
        columns = [scope.selected[index] for index in range(len(plan.fields))]
        columns += [self.blueprint.expressions[metric].sql for metric in scan.metrics]
        return columns, scope.clauses() + (self._grouping() if scan.metrics else "")

    def _merged(self) -> tuple[str, tuple[list[str], str]]:
        """Stacks the scans' groups and regroups them. A join would not match one NULL group with another."""
        plan = self.plan
        fields = [f"d{index}" for index in range(len(plan.fields))]
        metrics = {metric: f"m{index}" for index, metric in enumerate(plan.metrics)}
        named, stacked = [], []
        for number, scan in enumerate(plan.scans):
            columns, clauses = self._scan(scan)
            names = ", ".join([*fields, *(metrics[metric] for metric in scan.metrics)])
            named.append(f"s{number} ({names}) AS (SELECT {', '.join(columns)} {clauses})")
            padded = [*fields, *(name if metric in scan.metrics else "NULL" for metric, name in metrics.items())]
            stacked.append(f"SELECT {', '.join(padded)} FROM s{number}")
        # A first member with no rows names the columns, and gives each NULL beneath it a type.
        header = ", ".join([*(f"s0.{name} AS {name}" for name in fields), *metrics.values()])
        scans = ", ".join(f"s{number}" for number in range(len(plan.scans)))
        union = " UNION ALL ".join([f"SELECT {header} FROM {scans} WHERE 1 = 0", *stacked])
        values = [
            f"coalesce(max({name}), 0)" if self.blueprint.expressions[metric].counts else f"max({name})"
            for metric, name in metrics.items()
        ]
        return f"WITH {', '.join(named)} ", ([*fields, *values], f"FROM ({union}) stacked{self._grouping()}")

    def _grouping(self) -> str:
        positions = ", ".join(str(index + 1) for index in range(len(self.plan.fields)))
        # Over no rows an aggregate still gives one, which would hide that the filters matched nothing.
        return f" GROUP BY {positions}" if positions else " HAVING count(*) > 0"

    def _value(self, scope: _Scope, member: Member, path: Path) -> tuple[_Scope, str]:
        if (fan := first_fan(path)) is not None:
            trunk, path = path[: fan + 1], path[fan + 1 :]
            if trunk not in scope.branches:
                alias = f"t{next(self.numbers)}"
                scope.branches[trunk] = _Scope(f"{self.blueprint.tables[trunk[-1].target]} {alias}", {(): alias})
            scope = scope.branches[trunk]
        column = f"{self._reach(scope, path)}.{self.dialect.quote(member.attribute)}"
        if member.grain:
            return scope, self.dialect.period(column, member.stored, member.grain, self.blueprint.manifest.time_zone)
        return scope, self.dialect.comparable(column, member.stored)

    def _reach(self, scope: _Scope, path: Path) -> str:
        """Joins are LEFT, so that a row whose foreign key is NULL stays, in the NULL group."""
        if path not in scope.aliases:
            near, hop = self._reach(scope, path[:-1]), path[-1]
            alias = scope.aliases[path] = f"t{next(self.numbers)}"
            quote = self.dialect.quote
            on = " AND ".join(f"{alias}.{quote(far)} = {near}.{quote(column)}" for column, far in hop.columns)
            scope.source += f" LEFT JOIN {self.blueprint.tables[hop.target]} {alias} ON {on}"
        return scope.aliases[path]

    def _attach(self, scope: _Scope, path: Path, branch: _Scope) -> None:
        near, alias, quote = self._reach(scope, path[:-1]), branch.aliases[()], self.dialect.quote
        ends = [(f"{alias}.{quote(far)}", f"{near}.{quote(column)}") for column, far in path[-1].columns]
        if not branch.selected:
            branch.tests[:0] = [f"{far} = {column}" for far, column in ends]
            scope.tests.append(f"EXISTS (SELECT 1 {branch.clauses()})")
            return
        # Each row meets each of its distinct groups once, however many rows beyond the hop lead there.
        keys = [f"{far} AS k{index}" for index, (far, _) in enumerate(ends)]
        columns = ", ".join([*keys, *(f"{value} AS d{index}" for index, value in branch.selected.items())])
        on = " AND ".join(f"g{alias}.k{index} = {column}" for index, (_, column) in enumerate(ends))
        join = "JOIN" if branch.tests else "LEFT JOIN"
        scope.source += f" {join} (SELECT DISTINCT {columns} {branch.clauses()}) g{alias} ON {on}"
        scope.selected |= {index: f"g{alias}.d{index}" for index in branch.selected}

    def _bind(self, condition: Condition) -> str:
        first = len(self.parameters) + 1
        self.parameters += map(self.dialect.parameter, condition.values)
        marks = map(self.dialect.placeholder, range(first, len(self.parameters) + 1))
        return (" AND " if condition.op == "between" else ", ").join(marks)
