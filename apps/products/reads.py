"""Runs a plan on a warehouse."""

from dataclasses import dataclass
from typing import Any

from typing_extensions import TypedDict

from apps.core.refusal import Refusal
from apps.ontology.facts import Attribute, Named
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.paths import Hop
from apps.products.compiler.plan import Plan
from apps.products.compiler.sql import statement
from apps.warehouse.catalogue import NUMBERS, Shape, ValueType
from apps.warehouse.client import Warehouse
from apps.warehouse.engine import decoded

_NO_WORDS = Named()


class ResultColumn(TypedDict):
    name: str
    type: ValueType
    label: str
    synonyms: list[str]
    # Whether its cells may be added across rows.
    additive: bool


@dataclass(frozen=True, slots=True)
class Result:
    plan: Plan
    sql: str
    columns: list[ResultColumn]
    rows: list[Any]
    truncated: bool
    # For each column, what its stored values mean.
    codes: list[dict[str, str]]

    @property
    def additive(self) -> bool:
        return all(column["additive"] for column in self.columns[len(self.plan.fields) :])


def run(blueprint: Blueprint, warehouse: Warehouse, plan: Plan) -> Result:
    written = statement(blueprint, plan)
    rows = warehouse.fetch(written.sql, written.parameters)
    # A multiplied number may be just what failed a filter on a metric, and then no row is left to carry the guard.
    carriers = warehouse.fetch(f"SELECT {written.guard}") if written.guarded and plan.having and not rows else rows
    if written.guarded and carriers and (place := carriers[0][-1]):
        raise _unsound(blueprint, written.guarded[place - 1])
    described = _columns(blueprint, plan)
    decoders = [blueprint.dialect.decoder(shape) for shape, _, _ in described]
    kept = decoded(rows[: plan.limit], decoders) if written.guarded or any(decoders) else rows[: plan.limit]
    codes = [fact.codes if isinstance(fact, Attribute) else {} for _, fact, _ in described]
    return Result(plan, written.sql, [column for _, _, column in described], kept, len(rows) > plan.limit, codes)


def _unsound(blueprint: Blueprint, hop: Hop) -> Refusal:
    key = [far for _, far in hop.columns]
    if blueprint.facts.entities[hop.target].enforces_unique(key):
        cause, fix = f"No constraint keeps {hop.target} unique on ({', '.join(key)}) any more", "restore it"
    else:
        cause, fix = f"Rows of {hop.target} now share ({', '.join(key)})", "remove the duplicates"
    message = (
        f"{cause}, so the join {hop} could multiply numbers. Ask without {hop.target}; an administrator must {fix}."
    )
    return Refusal("duplicate_keys", message, status=409)


def _columns(blueprint: Blueprint, plan: Plan) -> list[tuple[Shape, Named, ResultColumn]]:
    overlapping = plan.overlapping()
    kinds: list[tuple[Shape, Named, bool]] = [
        (
            each.shape,
            blueprint.facts.entities[each.entity].attributes[each.attribute],
            not plan.measures and each.shape.type in NUMBERS,
        )
        for each in plan.fields
    ]
    for name in plan.metrics:
        formula = plan.measures[name]
        # A variant, such as a growth, is not the thing that the metric's words name.
        kinds.append(
            (formula.shape, blueprint.metrics.get(name, _NO_WORDS), formula.additive and name not in overlapping)
        )
    return [
        (
            shape,
            fact,
            ResultColumn(name=name, type=shape.type, label=fact.label, synonyms=fact.synonyms, additive=additive),
        )
        for name, (shape, fact, additive) in zip(plan.names, kinds, strict=True)
    ]
