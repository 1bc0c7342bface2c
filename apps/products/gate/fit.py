"""V1, V2 and V4: the product's facts fit the warehouse, and each other."""

from collections.abc import Iterator

from apps.ontology.facts import Entity
from apps.products.content import Content
from apps.trust.report import Objection
from apps.warehouse.catalogue import NUMBERS, Catalogue, Table

_RECONNECT = "Run `assay connect` again to read the catalogue as it is now."


def tables(content: Content, catalogue: Catalogue) -> Iterator[Objection]:
    live = catalogue.by_place()
    for name, shown in content.manifest.entities.items():
        if not (entity := content.facts.entities.get(name)):
            message = f"the entity {name} is a draft, or is no longer in the ontology. Apply or remove it."
            yield Objection("blocked", "V1", message)
        elif not (table := live.get((entity.namespace, entity.table))):
            message = f"the table behind {name} is gone, or the login may not read it. {_RECONNECT}"
            yield Objection("blocked", "V1", message)
        else:
            yield from _columns(name, entity, shown, table)


def _columns(name: str, entity: Entity, shown: list[str], table: Table) -> Iterator[Objection]:
    for lost in set(shown) - entity.attributes.keys():
        yield Objection("blocked", "V1", f"{name}.{lost} is no longer in the ontology. Remove it from the product.")
    for column, attribute in entity.attributes.items():
        if table.columns.get(column) != attribute.shape:
            message = f"the column behind {name}.{column} is gone or has another type. {_RECONNECT}"
            yield Objection("blocked", "V1", message)
        elif attribute.shape.type == "other" and column in shown:
            yield Objection("caveat", "V1", f"{name}.{column} has an unfamiliar type, and is served as text.")
    for columns in entity.unique:
        if not any(map(set(columns).issuperset, table.unique)):
            message = f"{name} has lost its unique constraint on {', '.join(columns)}. {_RECONNECT}"
            yield Objection("blocked", "V1", message)


def joins(content: Content) -> Iterator[Objection]:
    """A date and a timestamp do not agree: they would match at midnight only."""
    entities = content.facts.entities
    for join in content.facts.joins.values():
        for column, to in join.columns.items():
            near = entities[join.source].attributes[column].shape.type
            far = entities[join.target].attributes[to].shape.type
            if near != far and not {near, far} <= set(NUMBERS):
                message = f"the join {join.name} compares {near} with {far}. Join columns of one type."
                yield Objection("caveat" if "other" in (near, far) else "blocked", "V2", message)


def metrics(content: Content) -> Iterator[Objection]:
    """The ontology has parsed each expression already, and refused any that reads beyond its entity."""
    for name in set(content.manifest.metrics) - content.facts.metrics.keys():
        message = f"the metric {name} is a draft, is gone, or belongs to an entity that the product does not list."
        yield Objection("blocked", "V4", f"{message} Correct the ontology or the product.")
