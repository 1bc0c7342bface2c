"""V1 and V4: the product's facts are there, and fit the warehouse."""

from collections.abc import Iterator

from apps.ontology.facts import Entity, Facts
from apps.products.content import Content
from apps.trust.report import Objection
from apps.warehouse.catalogue import Catalogue, Table


def entities(content: Content) -> Iterator[Objection]:
    for name, shown in content.manifest.entities.items():
        if not (entity := content.facts.entities.get(name)):
            message = f"the entity {name} is a draft, or is no longer in the ontology. Apply or remove it."
            yield Objection("blocked", "V1", message)
            continue
        for column in shown:
            if column not in entity.attributes:
                message = f"{name}.{column} is no longer in the ontology. Remove it from the product."
                yield Objection("blocked", "V1", message)
            elif entity.attributes[column].shape.type == "other":
                yield Objection("caveat", "V1", f"{name}.{column} has an unfamiliar type, and is served as text.")


def tables(content: Content, catalogue: Catalogue) -> Iterator[Objection]:
    refresh = f"Run `assay ontology refresh {content.manifest.ontology}` to read the catalogue as it is now."
    for moves in moved(content.facts, catalogue).values():
        yield from (Objection("blocked", "V1", f"{move}. {refresh}") for move in moves)


def moved(facts: Facts, catalogue: Catalogue) -> dict[str, list[str]]:
    """By entity, each way in which the warehouse is no longer as the facts have it."""
    live = catalogue.by_place()
    found = {
        name: list(_moves(name, each, live.get((each.namespace, each.table)))) for name, each in facts.entities.items()
    }
    return {name: moves for name, moves in sorted(found.items()) if moves}


def metrics(content: Content) -> Iterator[Objection]:
    """The ontology has parsed each expression already, and refused any that reads beyond its entity."""
    for name in set(content.manifest.metrics) - content.facts.metrics.keys():
        message = f"the metric {name} is a draft, is gone, or reads an entity that the product does not list."
        yield Objection("blocked", "V4", f"{message} Correct the ontology or the product.")


def _moves(name: str, entity: Entity, table: Table | None) -> Iterator[str]:
    if table is None:
        yield f"the table behind {name} is gone, or the login may no longer read it"
        return
    for column, attribute in sorted(entity.attributes.items()):
        if column not in table.columns:
            yield f"the column behind {name}.{column} is gone, or the login may no longer read it"
        elif table.columns[column] != attribute.shape:
            yield f"the column behind {name}.{column} was {attribute.shape} and is now {table.columns[column]}"
    for columns in entity.unique:
        if table.columns.keys() >= set(columns) and not any(map(set(columns).issuperset, table.unique)):
            yield f"the table behind {name} has lost its unique constraint on {', '.join(columns)}"
