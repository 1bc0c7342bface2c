"""V1 and V4: the product's facts are there, and fit the warehouse."""

from collections.abc import Iterator

from apps.ontology.moves import moved
from apps.products.content import Content
from apps.trust.report import Objection
from apps.warehouse.catalogue import Catalogue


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


def metrics(content: Content) -> Iterator[Objection]:
    """The ontology has parsed each expression already, and refused any that reads beyond its entity."""
    for name in set(content.manifest.metrics) - content.facts.metrics.keys():
        message = f"the metric {name} is a draft, is gone, or reads an entity that the product does not list."
        yield Objection("blocked", "V4", f"{message} Correct the ontology or the product.")
