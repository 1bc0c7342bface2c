"""Writes a plan as one SQL statement, with every value bound and every identifier quoted."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

from apps.ontology.expressions import ALIAS
from apps.products.compiler.blueprint import Blueprint, Member
from apps.products.compiler.conditions import RANGES, Condition
from apps.products.compiler.paths import Hop, Path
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
    # Whether a filter applies here or in any branch, so that a row which leads to nothing here is left out.
    filtered: bool = False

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
        plan, scope = self.plan, _Scope(f"{self.blueprint.tables[scan.entity]} {ALIAS}", {(): ALIAS})
        for index, (member, path) in enumerate(zip(plan.fields, scan.field_paths, strict=True)):
            holder, alias = self._follow(scope, path)
            holder.selected[index] = self._value(alias, member)
        for each, operand, path in zip(plan.conditions, self.operands, scan.condition_paths, strict=True):
            holder, alias = self._follow(scope, path)
            value = self._value(alias, each.member, bounded=each.op in RANGES)
            test = self.dialect.contains(value, operand) if each.op == "contains" else None
            holder.tests.append(test or _TESTS[each.op].format(value, operand))
            holder.filtered = True
        self._attach_branches(scope)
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
            stacked.append(f"SELECT {number}, {', '.join(padded)} FROM s{number}")
        # A first member with no rows names the columns, and gives each NULL beneath it a type.
        header = ", ".join(["0 AS scan", *(f"s0.{name} AS {name}" for name in fields), *metrics.values()])
        scans = ", ".join(f"s{number}" for number in range(len(plan.scans)))
        union = " UNION ALL ".join([f"SELECT {header} FROM {scans} WHERE 1 = 0", *stacked])
        values = [self._regrouped(metric, name) for metric, name in metrics.items()]
        return f"WITH {', '.join(named)} ", ([*fields, *values], f"FROM ({union}) stacked{self._grouping()}")

    def _regrouped(self, metric: str, column: str) -> str:
        """In a group that only another scan found, a metric has its value over no rows."""
        expression, entity = self.blueprint.expressions[metric], self.blueprint.facts.metrics[metric].entity
        if expression.null_over_nothing:
            return f"max({column})"
        number = [scan.entity for scan in self.plan.scans].index(entity)
        over_nothing = f"SELECT {expression.sql} FROM {self.blueprint.tables[entity]} {ALIAS} WHERE 1 = 0"
        return f"CASE WHEN count(*) FILTER (WHERE scan = {number}) > 0 THEN max({column}) ELSE ({over_nothing}) END"

    def _grouping(self) -> str:
        positions = ", ".join(str(index + 1) for index in range(len(self.plan.fields)))
        # Over no rows an aggregate still gives one, which would hide that the filters matched nothing.
        return f" GROUP BY {positions}" if positions else " HAVING count(*) > 0"

    def _value(self, alias: str, member: Member, *, bounded: bool = False) -> str:
        column = f"{alias}.{self.dialect.quote(member.attribute)}"
        if member.grain:
            return self.dialect.period(column, member.stored, member.grain, self.blueprint.manifest.time_zone)
        return (self.dialect.operand if bounded else self.dialect.comparable)(column, member.stored)

    def _follow(self, scope: _Scope, path: Path) -> tuple[_Scope, str]:
        """The scope that holds the path's last entity, and its alias there."""
        start = 0
        for end, hop in enumerate(path, 1):
            if not hop.to_one:
                trunk, start = path[start:end], end
                if trunk not in scope.branches:
                    alias = self._alias()
                    scope.branches[trunk] = _Scope(f"{self.blueprint.tables[hop.target]} {alias}", {(): alias})
                scope = scope.branches[trunk]
        return scope, self._reach(scope, path[start:])

    def _reach(self, scope: _Scope, path: Path) -> str:
        """Joins are LEFT, so that a row whose foreign key is NULL stays, in the NULL group."""
        if path not in scope.aliases:
            near, hop = self._reach(scope, path[:-1]), path[-1]
            far = scope.aliases[path] = self._alias()
            scope.source += f" LEFT JOIN {self.blueprint.tables[hop.target]} {far} ON {self._on(hop, near, far)}"
        return scope.aliases[path]

    def _attach_branches(self, scope: _Scope) -> None:
        for path, branch in scope.branches.items():
            self._attach_branches(branch)
            scope.filtered |= branch.filtered
            near, hop = self._reach(scope, path[:-1]), path[-1]
            if branch.selected:
                self._join_groups(scope, near, hop, branch)
            else:
                ends = self._ends(hop, near, branch.aliases[()])
                scope.tests.append(self.dialect.exists(ends, branch.source, branch.tests))

    def _join_groups(self, scope: _Scope, near: str, hop: Hop, branch: _Scope) -> None:
        """Each row meets each of its distinct groups once, however many rows beyond the hop lead there."""
        # The keys are read from the one side. The many may spell one key in ways that DISTINCT keeps apart.
        owner, groups = self._alias(), self._alias()
        branch.source += (
            f" JOIN {self.blueprint.tables[hop.source]} {owner} ON {self._on(hop, owner, branch.aliases[()])}"
        )
        keys = {f"k{index}": self.dialect.quote(column) for index, (column, _) in enumerate(hop.columns)}
        columns = [f"{owner}.{column} AS {key}" for key, column in keys.items()]
        columns += [f"{value} AS d{index}" for index, value in branch.selected.items()]
        on = " AND ".join(f"{near}.{column} = {groups}.{key}" for key, column in keys.items())
        join = "JOIN" if branch.filtered else "LEFT JOIN"
        scope.source += f" {join} (SELECT DISTINCT {', '.join(columns)} {branch.clauses()}) {groups} ON {on}"
        scope.selected |= {index: f"{groups}.d{index}" for index in branch.selected}

    def _on(self, hop: Hop, near: str, far: str) -> str:
        return " AND ".join(f"{one} = {many}" for one, many in self._ends(hop, near, far))

    def _ends(self, hop: Hop, near: str, far: str) -> list[tuple[str, str]]:
        """The one side comes first, since its collation is the key's, and an engine may go by the first."""
        quote = self.dialect.quote
        ends = [(f"{near}.{quote(column)}", f"{far}.{quote(partner)}") for column, partner in hop.columns]
        return [(one, many) for many, one in ends] if hop.to_one else ends

    def _alias(self) -> str:
        return f"t{next(self.numbers)}"

    def _bind(self, condition: Condition) -> str:
        first = len(self.parameters) + 1
        self.parameters += map(self.dialect.parameter, condition.values)
        marks = map(self.dialect.placeholder, range(first, len(self.parameters) + 1))
        return (" AND " if condition.op == "between" else ", ").join(marks)
