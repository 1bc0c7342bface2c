"""What a person does with a product before and after signing: see its grid, try a request, export it."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from pydantic import Field

from apps.core.principal import Principal
from apps.core.refusal import Refusal
from apps.evidence.verifier import digest
from apps.ontology.exports import Exported
from apps.ontology.odcs import to_odcs
from apps.ontology.selectors import Which
from apps.products import gate
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.planner import plan
from apps.products.compiler.request import Query
from apps.products.compiler.sql import statement
from apps.products.drift import watched_run
from apps.products.gate.survey import rule_objections
from apps.products.grid import Cell, grain_grid
from apps.products.models import Product
from apps.products.reads import ResultColumn, run
from apps.products.selectors import content_of, facts_under
from apps.trust.selectors import find_visible, history, yaml_text
from apps.trust.timeline import note
from apps.warehouse.client import warehouse_at


class Trying(Query, Which):
    end_user: dict[str, Any] | None = Field(None, description="The values that the product's row rules need.")


@dataclass(frozen=True)
class Grid:
    # By metric.
    grid: dict[str, list[Cell]]


@dataclass(frozen=True)
class Tried:
    plan: str
    sql: str
    columns: list[ResultColumn]
    # None where you may see the statement but not its rows.
    rows: list[Any] | None
    truncated: bool


def standing_blueprint(product: Product) -> Blueprint:
    """The product as it now stands, signed or not."""
    content = content_of(product)
    if blocks := [each for each in gate.gaps(content) if each.level == "blocked"]:
        raise Refusal("blocked", f"The {product} cannot be loaded: {min(blocks).message}", status=409)
    return content.blueprint()


def grid_of(principal: Principal, name: str) -> Grid:
    return Grid(grain_grid(standing_blueprint(find_visible(principal, Product, name))))


def try_request(principal: Principal, given: Trying) -> Tried:
    product = find_visible(principal, Product, given.name)
    blueprint = standing_blueprint(product)
    if broken := next(rule_objections(blueprint), None):
        raise Refusal("blocked", f"The {product} cannot be tried: {broken.message}", status=409)
    planned = plan(blueprint, given, given.end_user)
    # Any owner may define a product on any ontology. Until an admin signs it, that must give them no rows.
    owns_the_rows = product.is_signed_as_it_stands and principal.manages(product.owner_id)
    if not (owns_the_rows or principal.manages(product.ontology.owner_id)):
        return Tried(str(planned), statement(blueprint, planned).sql, [], None, False)
    warehouse = warehouse_at(product.ontology.connection.wrapped_url)
    if product.is_signed_as_it_stands:
        result = watched_run(product.name, blueprint, warehouse, planned, doubted=product.drifted)
    else:
        result = run(blueprint, warehouse, planned)
    with transaction.atomic():
        note(
            principal,
            "product.try",
            product,
            digest=product.digest,
            sql_hash=digest(result.sql.encode()),
            rows=len(result.rows),
        )
    return Tried(str(planned), result.sql, result.columns, result.rows, result.truncated)


def export_contract(principal: Principal, name: str) -> Exported:
    """An ODCS contract of what the product shows."""
    product = find_visible(principal, Product, name)
    blueprint, tagged = standing_blueprint(product), facts_under(product).entities
    # The product's own facts leave sensitivity out.
    entities = {
        name: entity.model_copy(
            update={"attributes": {each: tagged[name].attributes[each] for each in entity.attributes}}
        )
        for name, entity in blueprint.facts.entities.items()
    }
    signings, is_signed = len(history(product).versions), product.is_signed_as_it_stands
    contract = to_odcs(
        product.name,
        blueprint.manifest.description,
        blueprint.facts.model_copy(update={"entities": entities}),
        version=f"{signings}.0.0" if is_signed else f"{signings + 1}.0.0-draft",
        status="active" if is_signed else "draft",
        owner=product.owner.name if product.owner else None,
    )
    return Exported(f"{product.name}.odcs.yaml", yaml_text(contract))
