"""Tools that read through products."""

from typing import Any

import orjson
from pydantic import Field
from typing_extensions import TypedDict

from apps.agents.authority import Grant
from apps.core.refusal import Refusal, nearest, shown
from apps.evidence.services import Salted
from apps.evidence.verifier import digest
from apps.ontology.selectors import knowledge_at
from apps.ontology.signal import Signal, weakest
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.request import Query
from apps.products.description import Description, describe
from apps.products.reads import Result, ResultColumn, run, signed_blueprint
from apps.turns.table import Call, Done, InTurn, tool
from apps.warehouse.client import warehouse_at

# An answer is checked against every read of its turn, so these bound that work too.
MAX_RESULT_BYTES = 10_000_000
MAX_STEPS = 100


class WhichProduct(InTurn):
    product: str = Field(description="A name from list_products.")


class ProductQuery(Query, WhichProduct):
    pass


class Offer(TypedDict):
    name: str
    description: str
    # False while it awaits a signature.
    available: bool


class Offers(TypedDict):
    products: list[Offer]


class Read(TypedDict):
    columns: list[ResultColumn]
    rows: list[list[Any]]
    truncated: bool
    # Whether every metric's cells may be added across rows.
    additive: bool


@tool(("GET", "products"))
def list_products(call: Call, _: InTurn) -> Done[Offers]:
    """Lists the data products that you may read. Start here, then call describe_product."""
    loaded = {name: _blueprint(grant) for name, grant in sorted(call.authority.grants.items())}
    offers = [
        Offer(name=name, description=blueprint.manifest.description if blueprint else "", available=bool(blueprint))
        for name, blueprint in loaded.items()
    ]
    if not offers:
        return Done(Offers(products=[]), "empty", ["No product is granted to this agent. Its owner can ask for one."])
    return Done(Offers(products=offers))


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
    if call.steps >= MAX_STEPS:
        raise Refusal(
            "turn_too_long", f"A turn reads in its first {MAX_STEPS} steps only. Hand in the answer.", status=409
        )
    result = run(blueprint, warehouse_at(grant.wrapped_url), given)
    read = Read(columns=result.columns, rows=result.rows, truncated=result.truncated, additive=result.additive)
    kept = orjson.dumps({"name": given.product, **read})
    if len(kept) > MAX_RESULT_BYTES:
        message = f"The result is over {MAX_RESULT_BYTES // 10**6} MB. Lower `limit`, or ask for fewer columns."
        raise Refusal("too_large", message, status=413)
    return Done(
        read,
        "success" if result.rows else "empty",
        _hints(result),
        weakest(signals[fact] for fact in result.plan.facts_used()),
        detail={
            "product": given.product,
            "sql_hash": digest(result.sql.encode()),
            "row_count": len(result.rows),
            "truncated": result.truncated,
        },
        blobs=[Salted.of("plan", str(result.plan)), Salted.of("sql", result.sql), Salted.of("result", kept.decode())],
        parts=[grant.product, grant.ontology],
    )


def _blueprint(grant: Grant) -> Blueprint | None:
    signature = grant.product["signature"]
    return signed_blueprint(signature, grant.product["digest"]) if signature else None


def _served(call: Call, name: str) -> tuple[Grant, Blueprint, dict[str, Signal]]:
    grants = call.authority.grants
    if name not in grants:
        # The same words whether or not it exists.
        near = nearest(name, grants)
        instead = f"Use {' or '.join(near)}, or ask" if near else "Ask"
        message = f"No product named {shown(name)} is granted to this agent. {instead} its owner for a grant."
        raise Refusal("not_granted", message, status=403, suggestions=near)
    grant = grants[name]
    if not (blueprint := _blueprint(grant)):
        message = f"The product {name} is not signed as it now stands. An admin must run `assay sign product {name}`."
        raise Refusal("not_trusted", message, status=409)
    return grant, blueprint, knowledge_at(grant.ontology["name"], grant.ontology_revision).signals


def _hints(result: Result) -> list[str]:
    hints = []
    if not result.rows and result.plan.conditions:
        hints.append("No row matches. Values are compared exactly, case included: group by the attribute to see them.")
    if result.truncated:
        hints.append(f"There are more rows than these {len(result.rows)}, so do not total them. Ask for the total.")
    if overlapping := result.plan.overlapping():
        hints.append(f"These groups overlap, so do not add up {', '.join(sorted(overlapping))} across them.")
    return hints
