"""Writes a plan as one SQL statement, with every value bound and every identifier quoted."""

from collections.abc import Iterable
from dataclasses import dataclass

from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.paths import Hop
from apps.products.compiler.plan import Plan
from apps.products.compiler.scanning import Terms
from apps.products.compiler.selection import Selection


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
