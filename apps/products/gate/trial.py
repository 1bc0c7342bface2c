"""V6 and V7: the survey's requests compile to the same bytes and run, and every key is true."""

from collections.abc import Iterator

import orjson
import rfc8785

from apps.core.refusal import Refusal
from apps.jobs.registry import Progress
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.plan import Plan
from apps.products.compiler.planner import plan
from apps.products.compiler.request import Query
from apps.products.compiler.sql import statement
from apps.products.content import Content
from apps.products.reads import run
from apps.trust.report import Objection
from apps.warehouse.client import Warehouse
from apps.warehouse.literals import example_of


def determinism(content: Content, blueprint: Blueprint, requests: list[Query]) -> Iterator[Objection]:
    """The second blueprint is loaded as a server will load it: from the signed bytes, whose keys are reordered."""
    again = Content.model_validate(orjson.loads(rfc8785.dumps(content.signed_form()))).blueprint()
    for request in requests:
        try:
            if len({statement(each, _planned(each, request)).sql for each in (blueprint, again)}) > 1:
                yield Objection("blocked", "V6", f"{_shown(request)} compiles in two ways. Report this.")
        except Refusal as refusal:
            yield Objection("blocked", "V6", f"{_shown(request)} does not compile. {refusal.message}")


def live(blueprint: Blueprint, warehouse: Warehouse, requests: list[Query], progress: Progress) -> list[Objection]:
    keys, objections = _unenforced_keys(blueprint), []
    total = len(keys) + len(requests)
    for done, ((name, columns), claim) in enumerate(keys.items()):
        progress(done, total, f"Measuring {claim}")
        try:
            if warehouse.fetch(f"{blueprint.duplicates(name, columns)} LIMIT 1"):
                message = f"{claim} is not unique: rows of {name} share ({', '.join(columns)})."
                objections.append(
                    Objection("blocked", "V7", f"{message} Remove the duplicates, or correct the ontology.")
                )
        except Refusal as refusal:
            objections.append(_failed(f"checking {claim}", refusal))
    # With a false key, every request that crosses it would fail too, and say no more.
    for done, request in enumerate([] if objections else requests, len(keys)):
        progress(done, total, f"Reading {request.entity or request.metrics[0]}")
        try:
            run(blueprint, warehouse, _planned(blueprint, request))
        except Refusal as refusal:
            objections.append(_failed(_shown(request), refusal))
    return objections


def _unenforced_keys(blueprint: Blueprint) -> dict[tuple[str, tuple[str, ...]], str]:
    """V1 has just seen the constraints in place, so only what they do not cover is measured."""
    entities = blueprint.facts.entities
    claims = {
        (join.target, tuple(sorted(join.columns.values()))): f"the to-one side of {name}"
        for name, join in sorted(blueprint.facts.joins.items())
    }
    claims |= {(name, tuple(sorted(each.key))): f"the key of {name}" for name, each in entities.items() if each.key}
    return {(name, key): claim for (name, key), claim in claims.items() if not entities[name].enforces_unique(key)}


def _planned(blueprint: Blueprint, request: Query) -> Plan:
    rules = blueprint.manifest.row_rules
    somebody = {rule.key: example_of(blueprint.unlisted_member(rule.attribute).shape.type) for rule in rules}
    return plan(blueprint, request, somebody)


def _failed(what: str, refusal: Refusal) -> Objection:
    """A warehouse that is down or slow says nothing about the product, so that refusal goes on as it is."""
    if refusal.status >= 500:
        raise refusal
    return Objection("blocked", "V7", f"{what} fails. {refusal.message}")


def _shown(request: Query) -> str:
    return request.model_dump_json(exclude_defaults=True)
