"""Says how a warehouse differs from the facts that were signed about it."""

from collections.abc import Iterator

from apps.ontology.facts import Entity, Facts
from apps.warehouse.catalogue import Catalogue, Table


def moved(facts: Facts, catalogue: Catalogue) -> dict[str, list[str]]:
    """By entity, each way in which the warehouse is no longer as the facts have it."""
    live = catalogue.by_place()
    found = {
        name: list(_moves(name, each, live.get((each.namespace, each.table)))) for name, each in facts.entities.items()
    }
    return {name: moves for name, moves in sorted(found.items()) if moves}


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
