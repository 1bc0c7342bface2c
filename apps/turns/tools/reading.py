"""Tools that read through products."""

from pydantic import Field
from typing_extensions import TypedDict

from apps.agents.authority import Grant
from apps.core.refusal import Refusal, shown
from apps.evidence.services import Salted
from apps.evidence.verifier import digest
from apps.ontology.selectors import knowledge_at
from apps.ontology.signal import Signal, weakest
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.planner import plan
from apps.products.compiler.request import Query
from apps.products.description import Description, describe, facts_used
from apps.products.reads import Result, run
from apps.products.selectors import signed_blueprint
from apps.turns.reads import Read, not_granted, require_room, served
from apps.turns.table import Call, Done, InTurn, tool
from apps.warehouse.client import warehouse_at


class WhichProduct(InTurn):
    product: str = Field(description="A name from list_products.")


class ProductQuery(Query, WhichProduct):
    pass


class ProductOffer(TypedDict):
    name: str
    description: str
    # False while it awaits a signature.
    available: bool


class Offers(TypedDict):
    products: list[ProductOffer]
    # The ontologies on which the agent may write its own SELECT.
    sql: list[str]


@tool(("GET", "products"))
def list_products(call: Call, _: InTurn) -> Done[Offers]:
    """Lists the data products that you may read. Start here, then call describe_product.
    `sql` names any ontologies on which you may write your own SELECT: see describe_ontology."""
    loaded = {name: _blueprint(grant) for name, grant in sorted(call.authority.grants.items())}
    offers = [
        ProductOffer(
            name=name, description=blueprint.manifest.description if blueprint else "", available=bool(blueprint)
        )
        for name, blueprint in loaded.items()
    ]
    granted = Offers(products=offers, sql=sorted(call.authority.sql))
    if not offers and not granted["sql"]:
        return Done(granted, "empty", ["No product is granted to this agent. Its owner can ask for one."])
    return Done(granted)


@tool(("GET", "products/{product}"), keeps_request=True)
def describe_product(call: Call, given: WhichProduct) -> Done[Description]:
    """Gives a product's metrics and dimensions, spelled as query_product takes them."""
    grant, blueprint, signals = _served(call, given.product)
    return Done(
        describe(blueprint, signals),
        signal=weakest(signals[fact] for fact in blueprint.facts.ids()),
        detail={"product": given.product},
        parts=[grant.product, grant.ontology],
    )


@tool(("POST", "products/{product}/query"), keeps_request=True)
def query_product(call: Call, given: ProductQuery) -> Done[Read]:
    """Reads from a data product: `metrics` by `dimensions`, or plain rows with `entity` and `attributes`.
    A number is right or refused, and a refusal says what to ask instead. For a total, ask with no dimensions."""
    grant, blueprint, signals = _served(call, given.product)
    require_room(call)
    result = run(blueprint, warehouse_at(grant.wrapped_url), plan(blueprint, given))
    return served(
        given.product,
        Read(columns=result.columns, rows=result.rows, truncated=result.truncated, additive=result.additive),
        hints=_hints(result),
        signal=weakest(signals[fact] for fact in facts_used(blueprint, result.plan)),
        detail={"product": given.product, "sql_hash": digest(result.sql.encode())},
        blobs=[Salted.of("plan", str(result.plan)), Salted.of("sql", result.sql)],
        parts=[grant.product, grant.ontology],
    )


def _blueprint(grant: Grant) -> Blueprint | None:
    signature = grant.product["signature"]
    return signed_blueprint(signature, grant.product["digest"]) if signature else None


def _served(call: Call, name: str) -> tuple[Grant, Blueprint, dict[str, Signal]]:
    grants = call.authority.grants
    if name not in grants:
        raise not_granted(f"No product named {shown(name)}", name, grants)
    grant = grants[name]
    if not (blueprint := _blueprint(grant)):
        message = f"The product {name} is not signed as it now stands. An admin must run `assay sign product {name}`."
        raise Refusal("not_trusted", message, status=409)
    return grant, blueprint, knowledge_at(grant.ontology["name"], grant.ontology_revision).signals


def _hints(result: Result) -> list[str]:
    hints = []
    if not result.rows and result.plan.conditions:
        hints.append("No row matches. Values are compared exactly, case included: group by the attribute to see them.")
    if overlapping := result.plan.overlapping():
        hints.append(f"These groups overlap, so do not add up {', '.join(sorted(overlapping))} across them.")
    return hints
