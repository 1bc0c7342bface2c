"""Writes a plan as one SQL statement, with every value bound and every identifier quoted."""

from collections.abc import Iterable
from dataclasses import dataclass

from apps.ontology.expressions import ALIAS
from apps.ontology.expressions.formulas import NOW, WINDOW, Formula, Term
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.paths import Hop
from apps.products.compiler.plan import Plan, Scan
from apps.products.compiler.scanning import ScanWriter, Terms


@dataclass(frozen=True, slots=True)
class Statement:
    """Fetches one row more than the limit, to show whether there are more."""

    sql: str
    parameters: list[object]
    # A key that was true on signing day may be false now. So where the plan takes to-one hops, each row ends with
    # the value of `guard`: 0, or the place in `guarded` (from 1) of a hop that may have multiplied rows.
    guarded: list[Hop]
    guard: str


def statement(blueprint: Blueprint, plan: Plan) -> Statement:
    terms = Terms(blueprint)
    guarded, guard = guard_of(blueprint, plan)
    select = Selection(terms, plan).write([guard] if guarded else [])
    order = ", ".join(f"{index + 1}{' DESC' * descends} NULLS LAST" for index, descends in plan.order)
    tail = f"{f' ORDER BY {order}' if order else ''} LIMIT {terms.bind(plan.limit + 1)}"
    return Statement(select + tail, terms.parameters, guarded, guard)


def duplicates(blueprint: Blueprint, entity: str, attributes: Iterable[str]) -> str:
    """A query that has a row if two of the entity's rows agree on these attributes."""
    columns = [f"u.{blueprint.dialect.quote(name)}" for name in attributes]
    known = " AND ".join(f"{column} IS NOT NULL" for column in columns)
    return f"SELECT 1 FROM {blueprint.tables[entity]} u WHERE {known} GROUP BY {', '.join(columns)} HAVING count(*) > 1"


def guard_of(blueprint: Blueprint, plan: Plan) -> tuple[list[Hop], str]:
    """Where a constraint backs a hop, it is enough that the constraint is still there."""
    keys = {(hop.target, tuple(far for _, far in hop.columns)): hop for hop in plan.hops() if hop.to_one}
    cases = []
    for place, (name, columns) in enumerate(keys, 1):
        entity = blueprint.facts.entities[name]
        if entity.enforces_unique(columns):
            cases.append(
                f"WHEN NOT {blueprint.dialect.keeps_unique(entity.namespace, entity.table, columns)} THEN {place}"
            )
        else:
            cases.append(f"WHEN EXISTS ({duplicates(blueprint, name, columns)}) THEN {place}")
    return list(keys.values()), f"CASE {' '.join(cases)} ELSE 0 END" if cases else "0"


class Selection:
    """The plan's rows, in no order. Each stage reads the one before, and is left out where it has nothing to do."""

    def __init__(self, terms: Terms, plan: Plan) -> None:
        self.terms, self.plan, self.blueprint = terms, plan, terms.blueprint
        self.stages: list[str] = []
        self.fields = [f"d{index}" for index in range(len(plan.fields))]
        scanned = (Term(metric, scan.lag) for scan in plan.scans for metric in scan.metrics)
        self.columns = {term: f"m{index}" for index, term in enumerate(scanned)}

    def write(self, extra: list[str]) -> str:
        plan, width = self.plan, len(self.fields)
        values, clauses = self._scanned(plan.scans[0]) if len(plan.scans) == 1 else self._merged()
        if plan.having or any(formula.sql for formula in plan.measures.values()):
            self._stage("grouped", [*self.fields, *self.columns.values()], values, clauses)
            values, clauses = self._measured()
        else:
            by_term = dict(zip(self.columns, values[width:], strict=True))
            values[width:] = [by_term[Term(name)] for name in plan.metrics]
        if plan.having:
            columns = {name: f"v{index}" for index, name in enumerate(plan.measures)}
            self._stage("measured", [*self.fields, *columns.values()], values, clauses)
            tests = (self.terms.test(columns[each.member.attribute], each) for each in plan.having)
            values = [*self.fields, *(columns[name] for name in plan.metrics)]
            clauses = f"FROM measured WHERE {' AND '.join(tests)}"
        prefix = f"WITH {', '.join(self.stages)} " if self.stages else ""
        return f"{prefix}SELECT {', '.join([*values, *extra])} {clauses}"

    def _stage(self, name: str, columns: list[str], values: list[str], clauses: str) -> None:
        self.stages.append(f"{name} ({', '.join(columns)}) AS (SELECT {', '.join(values)} {clauses})")

    def _scanned(self, scan: Scan) -> tuple[list[str], str]:
        values, clauses = ScanWriter(self.terms, scan).write(self.plan.fields, self.plan.time)
        values += [self.blueprint.expressions[metric].sql for metric in scan.metrics]
        return values, clauses + (self._grouping() if scan.metrics else "")

    def _merged(self) -> tuple[list[str], str]:
        """Stacks the scans' groups and regroups them. A join would not match one NULL group with another."""
        # A first member with no rows names the columns, and gives each NULL beneath it a type.
        header = ["0 AS scan", *(f"s0.{name} AS {name}" for name in self.fields)]
        stacked, regrouped = [], []
        for number, scan in enumerate(self.plan.scans):
            own = {metric: self.columns[Term(metric, scan.lag)] for metric in scan.metrics}
            self._stage(f"s{number}", [*self.fields, *own.values()], *self._scanned(scan))
            padded = [*self.fields, *(name if name in own.values() else "NULL" for name in self.columns.values())]
            stacked.append(f"SELECT {number}, {', '.join(padded)} FROM s{number}{self._until_time_ends(scan)}")
            regrouped += [self._regrouped(metric, column, number) for metric, column in own.items()]
            # Not a join, of which SQLite allows only 64.
            header += [f"(SELECT s{number}.{column} FROM s{number}) AS {column}" for column in own.values()]
        union = " UNION ALL ".join([f"SELECT {', '.join(header)} FROM s0 WHERE 1 = 0", *stacked])
        return [*self.fields, *regrouped], f"FROM ({union}) stacked{self._grouping()}"

    def _until_time_ends(self, scan: Scan) -> str:
        """The last period with rows would otherwise be the one before a period that has not come."""
        if scan.lag == NOW:
            return ""
        time = f"d{self.plan.time}"
        current = (f"SELECT {time} FROM s{number}" for number, each in enumerate(self.plan.scans) if each.lag == NOW)
        return f" WHERE {time} <= (SELECT max({time}) FROM ({' UNION ALL '.join(current)}) periods)"

    def _regrouped(self, metric: str, column: str, scan: int) -> str:
        """In a group that only another scan found, a metric has its value over no rows."""
        expression, table = self.blueprint.expressions[metric], self.blueprint.tables[self.blueprint.roots[metric]]
        if expression.null_over_nothing:
            return f"max({column})"
        over_nothing = f"SELECT {expression.sql} FROM {table} {ALIAS} WHERE 1 = 0"
        return f"CASE WHEN count(*) FILTER (WHERE scan = {scan}) > 0 THEN max({column}) ELSE ({over_nothing}) END"

    def _measured(self) -> tuple[list[str], str]:
        values, clauses = [*self.fields, *map(self._worked_out, self.plan.measures.values())], "FROM grouped"
        if self.plan.time is not None:
            time = self.fields[self.plan.time]
            others = ", ".join(name for name in self.fields if name != time)
            clauses += f" WINDOW {WINDOW} AS ({f'PARTITION BY {others} ' if others else ''}ORDER BY {time} NULLS LAST)"
        return values, clauses

    def _worked_out(self, formula: Formula) -> str:
        value = (formula.sql or "{0}").format(*(self.columns[term] for term in formula.terms))
        # Rows with no time have no period before them.
        return f"CASE WHEN d{self.plan.time} IS NOT NULL THEN {value} END" if formula.timed else value

    def _grouping(self) -> str:
        positions = ", ".join(str(index + 1) for index in range(len(self.fields)))
        # Over no rows an aggregate still gives one, which would hide that the filters matched nothing.
        return f" GROUP BY {positions}" if positions else " HAVING count(*) > 0"
