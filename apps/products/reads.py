"""Runs a request on a product."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from typing_extensions import TypedDict

from apps.core.refusal import Refusal
from apps.ontology.facts import Named
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.plan import Plan, plan
from apps.products.compiler.request import Query
from apps.products.compiler.sql import statement
from apps.products.content import Content
from apps.trust.selectors import verified_content
from apps.warehouse.catalogue import NUMBERS, Shape, ValueType
from apps.warehouse.client import Warehouse
from apps.warehouse.dialect import Decoder
from apps.warehouse.engine import mistyped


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

    @property
    def additive(self) -> bool:
        return all(column["additive"] for column in self.columns[len(self.plan.fields) :])


@lru_cache(maxsize=256)
def signed_blueprint(signature_id: str, digest: str) -> Blueprint | None:
    """The product as the signature's own bytes have it, or None unless the signature covers that digest."""
    signed = verified_content(signature_id)
    return Content.model_validate(signed.content).blueprint() if signed.digest == digest else None


def run(blueprint: Blueprint, warehouse: Warehouse, query: Query) -> Result:
    planned = plan(blueprint, query)
    written = statement(blueprint, planned)
    rows = warehouse.fetch(written.sql, written.parameters)
    if written.unproven and rows and rows[0][-1]:
        hop = written.unproven[rows[0][-1] - 1]
        message = (
            f"Rows of {hop.target} now share ({', '.join(far for _, far in hop.columns)}), so the join {hop} would "
            f"multiply numbers. Ask without {hop.target}; an administrator must remove the duplicates."
        )
        raise Refusal("duplicate_keys", message, status=409)
    described = _columns(blueprint, planned)
    decoders = [blueprint.dialect.decoder(shape) for shape, _ in described]
    kept = _decoded(rows[: query.limit], decoders) if written.unproven or any(decoders) else rows[: query.limit]
    return Result(planned, written.sql, [column for _, column in described], kept, len(rows) > query.limit)


def _columns(blueprint: Blueprint, planned: Plan) -> list[tuple[Shape, ResultColumn]]:
    facts, overlapping = blueprint.facts, planned.overlapping()
    kinds: list[tuple[Shape, Named, bool]] = [
        (
            each.shape,
            facts.entities[each.entity].attributes[each.attribute],
            not planned.metrics and each.shape.type in NUMBERS,
        )
        for each in planned.fields
    ]
    for name in planned.metrics:
        expression = blueprint.expressions[name]
        kinds.append((expression.shape, facts.metrics[name], expression.additive and name not in overlapping))
    return [
        (shape, ResultColumn(name=name, type=shape.type, label=fact.label, synonyms=fact.synonyms, additive=additive))
        for name, (shape, fact, additive) in zip(planned.names, kinds, strict=True)
    ]


def _decoded(rows: list[Any], decoders: list[Decoder | None]) -> list[Any]:
    """Column by column, which also drops the statement's own last column."""
    try:
        columns = [
            [None if cell is None else decode(cell) for cell in cells] if decode else cells
            for decode, cells in zip(decoders, zip(*rows, strict=True), strict=False)
        ]
    except (ArithmeticError, TypeError, ValueError):
        raise mistyped() from None
    return list(zip(*columns, strict=True))
