"""The product gate, V1 to V7: what must hold, in the live warehouse, before a product can be signed."""

from collections.abc import Iterator
from dataclasses import replace

import orjson
import rfc8785

from apps.core.refusal import Refusal
from apps.products.compiler.blueprint import Blueprint, Member
from apps.products.compiler.paths import first_fan
from apps.products.compiler.plan import plan
from apps.products.compiler.request import MAX_DIMENSIONS, Query
from apps.products.compiler.sql import duplicates, statement
from apps.products.content import Content
from apps.products.reads import run
from apps.trust.report import Objection, Report
from apps.warehouse.catalogue import MOMENTS, NUMBERS, Catalogue
from apps.warehouse.client import Warehouse

RULES = ["V1", "V2", "V3", "V4", "V5", "V6", "V7"]
RECONNECT = "Run `assay connect` again to read the catalogue as it is now."

# By a metric's entity, then by the entity grouped on, spelled with its path: safe, overlapping, or why it is rejected.
Grid = dict[str, dict[str, str]]


def validate(content: Content, warehouse: Warehouse) -> Report:
    def report(rules: list[str], **detail: object) -> Report:
        return Report("live", rules, sorted(set(objections)), detail)

    objections = [*_tables(content, warehouse.catalogue()), *_joins(content), *_metrics(content)]
    if any(each.level == "blocked" for each in objections):
        return report(["V1", "V2", "V4"])
    blueprint = content.blueprint()
    objections += _connected(blueprint)
    grid, requests = _grid(blueprint, objections)
    objections += _deterministic(content, blueprint, requests)
    objections += list(_keys(blueprint, warehouse)) or _requests_run(blueprint, warehouse, requests)
    return report(RULES, grid=grid, requests=len(requests))


def _blocked(rule: str, message: str) -> Objection:
    return Objection("blocked", rule, message)


def _tables(content: Content, catalogue: Catalogue) -> Iterator[Objection]:
    tables = catalogue.by_place()
    for name, shown in content.manifest.entities.items():
        entity = content.facts.entities.get(name)
        if entity is None:
            yield _blocked("V1", f"the entity {name} is a draft, or is no longer in the ontology. Apply or remove it.")
            continue
        table = tables.get((entity.namespace, entity.table))
        if table is None:
            yield _blocked("V1", f"the table behind {name} is gone, or the login may not read it. {RECONNECT}")
            continue
        for lost in set(shown) - entity.attributes.keys():
            yield _blocked("V1", f"{name}.{lost} is no longer in the ontology. Remove it from the product.")
        for column, attribute in entity.attributes.items():
            if table.columns.get(column) != attribute.shape:
                yield _blocked("V1", f"the column behind {name}.{column} is gone or has another type. {RECONNECT}")
            elif attribute.shape.type == "other" and column in shown:
                yield Objection("caveat", "V1", f"{name}.{column} has an unfamiliar type, and is served as text.")
        for columns in entity.unique:
            if not any(map(set(columns).issuperset, table.unique)):
                yield _blocked("V1", f"{name} has lost its unique constraint on {', '.join(columns)}. {RECONNECT}")


def _joins(content: Content) -> Iterator[Objection]:
    entities = content.facts.entities
    for join in content.facts.joins.values():
        for column, to in join.columns.items():
            near, far = (
                entities[join.source].attributes[column].shape.type,
                entities[join.target].attributes[to].shape.type,
            )
            if near != far and not {near, far} <= set(NUMBERS) and not {near, far} <= set(MOMENTS):
                message = f"the join {join.name} compares {near} with {far}. Join columns of one type."
                yield Objection("caveat" if "other" in (near, far) else "blocked", "V2", message)


def _metrics(content: Content) -> Iterator[Objection]:
    """Loading the blueprint parses each expression, and refuses one that reads beyond its entity."""
    for name in set(content.manifest.metrics) - content.facts.metrics.keys():
        message = f"the metric {name} is a draft, is gone, or belongs to an entity that the product does not list."
        yield _blocked("V4", f"{message} Correct the ontology or the product.")


def _connected(blueprint: Blueprint) -> Iterator[Objection]:
    first = min(blueprint.facts.entities)
    if apart := sorted(blueprint.facts.entities.keys() - blueprint.graph.connected_to(first)):
        message = f"no join leads from {first} to {', '.join(apart)}. List the entities between them, or author a join."
        yield _blocked("V3", message)


def _grid(blueprint: Blueprint, objections: list[Objection]) -> tuple[Grid, list[Query]]:
    """V5's verdict on each pair, and requests that between them take every path which is served."""
    grid: Grid = {}
    shown = {name: names for name, names in sorted(blueprint.manifest.entities.items()) if names}
    requests = [Query(entity=name, attributes=names[:200], limit=1) for name, names in shown.items()]
    for root in sorted({metric.entity for metric in blueprint.facts.metrics.values()}):
        metrics = sorted(name for name, metric in blueprint.facts.metrics.items() if metric.entity == root)
        requests += [Query(metrics=metrics[start : start + 50]) for start in range(0, len(metrics), 50)]
        cells = grid[root] = {}
        for target, names in shown.items():
            paths = blueprint.graph.candidates(root, target, ())
            for path in paths:
                steps = blueprint.graph.spelling(root, path) if len(paths) > 1 else ()
                if steps is None:
                    route = ", ".join(map(str, path))
                    objections.append(
                        _blocked("V3", f"no spelling singles out {route}. Give a join a role of its own.")
                    )
                    continue
                fan, cell = first_fan(path), "@".join((target, *steps))
                if fan is not None and blueprint.manifest.overlapping_groups == "refuse":
                    cells[cell] = f"rejected at {path[fan]}"
                    continue
                cells[cell] = "safe" if fan is None else "overlapping"
                members = [replace(blueprint.members[f"{target}.{name}"], steps=steps) for name in names]
                dimensions = [_by_month(member) for member in members[:MAX_DIMENSIONS]]
                requests.append(Query(metrics=metrics[:1], dimensions=dimensions, limit=1))
    return grid, requests


def _by_month(member: Member) -> str:
    return str(replace(member, grain="month") if member.stored.type in MOMENTS else member)


def _deterministic(content: Content, blueprint: Blueprint, requests: list[Query]) -> Iterator[Objection]:
    """The second blueprint is loaded as a server will load it: from the signed bytes, whose keys are reordered."""
    again = Content.model_validate(orjson.loads(rfc8785.dumps(content.model_dump(mode="json")))).blueprint()
    for request in requests:
        if len({statement(each, plan(each, request)).sql for each in (blueprint, again)}) > 1:
            yield _blocked("V6", f"{request.model_dump_json(exclude_defaults=True)} compiles in two ways. Report this.")


def _keys(blueprint: Blueprint, warehouse: Warehouse) -> Iterator[Objection]:
    """V1 has just seen the constraints in place, so only what they do not cover is measured."""
    entities = blueprint.facts.entities
    claims = {
        (join.target, tuple(sorted(join.columns.values()))): f"the to-one side of {join.name}"
        for join in blueprint.facts.joins.values()
    }
    claims |= {
        (name, tuple(sorted(entity.key))): f"the key of {name}" for name, entity in entities.items() if entity.key
    }
    for (name, columns), claim in claims.items():
        if not entities[name].enforces_unique(columns) and warehouse.fetch(
            f"{duplicates(blueprint, name, columns)} LIMIT 1"
        ):
            message = f"{claim} is not unique: rows of {name} share ({', '.join(columns)})."
            yield _blocked("V7", f"{message} Remove the duplicates, or correct the ontology.")


def _requests_run(blueprint: Blueprint, warehouse: Warehouse, requests: list[Query]) -> Iterator[Objection]:
    for request in requests:
        try:
            run(blueprint, warehouse, request)
        except Refusal as refusal:
            if refusal.status >= 500:
                raise
            yield _blocked("V7", f"{request.model_dump_json(exclude_defaults=True)} fails. {refusal.message}")
