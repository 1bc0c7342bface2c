"""V6 and V7: the survey's requests compile to the same bytes and run, and every key is true."""

from collections.abc import Iterator

import orjson
import rfc8785

from apps.core.refusal import Refusal
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.plan import plan
from apps.products.compiler.request import Query
from apps.products.compiler.sql import duplicates, statement
from apps.products.content import Content
from apps.products.reads import run
from apps.trust.report import Objection
from apps.warehouse.client import Warehouse


def determinism(content: Content, blueprint: Blueprint, requests: list[Query]) -> Iterator[Objection]:
    """The second blueprint is loaded as a server will load it: from the signed bytes, whose keys are reordered."""
    again = Content.model_validate(orjson.loads(rfc8785.dumps(content.model_dump(mode="json")))).blueprint()
    for request in requests:
        if len({statement(each, plan(each, request)).sql for each in (blueprint, again)}) > 1:
            yield Objection("blocked", "V6", f"{_shown(request)} compiles in two ways. Report this.")


def keys(blueprint: Blueprint, warehouse: Warehouse) -> Iterator[Objection]:
    """V1 has just seen the constraints in place, so only what they do not cover is measured."""
    entities = blueprint.facts.entities
    claims = {
        (join.target, tuple(sorted(join.columns.values()))): f"the to-one side of {name}"
        for name, join in sorted(blueprint.facts.joins.items())
    }
    claims |= {(name, tuple(sorted(each.key))): f"the key of {name}" for name, each in entities.items() if each.key}
    for (name, columns), claim in claims.items():
        probe = f"{duplicates(blueprint, name, columns)} LIMIT 1"
        try:
            if not entities[name].enforces_unique(columns) and warehouse.fetch(probe):
                message = f"{claim} is not unique: rows of {name} share ({', '.join(columns)})."
                yield Objection("blocked", "V7", f"{message} Remove the duplicates, or correct the ontology.")
        except Refusal as refusal:
            yield _failed(f"checking {claim}", refusal)


def reads(blueprint: Blueprint, warehouse: Warehouse, requests: list[Query]) -> Iterator[Objection]:
    for request in requests:
        try:
            run(blueprint, warehouse, request)
        except Refusal as refusal:
            yield _failed(_shown(request), refusal)


def _failed(what: str, refusal: Refusal) -> Objection:
    """A warehouse that is down or slow says nothing about the product, so that refusal goes on as it is."""
    if refusal.status >= 500:
        raise refusal
    return Objection("blocked", "V7", f"{what} fails. {refusal.message}")


def _shown(request: Query) -> str:
    return request.model_dump_json(exclude_defaults=True)
