"""Every spelling that a request to a product can use, grouped for a `<select>`."""

from dataclasses import replace

from django.http import QueryDict

from apps.ontology.expressions.formulas import VARIANTS
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.members import GRAINS
from apps.products.grid import grain_grid
from apps.warehouse.catalogue import MOMENTS

Groups = list[tuple[str, list[str]]]


def chosen(form: QueryDict, field: str) -> list[str]:
    """From a list of selects, which ends in a blank one."""
    return list(dict.fromkeys(filter(None, form.getlist(field))))


def metric_choices(blueprint: Blueprint) -> Groups:
    names = sorted(blueprint.metrics)
    return [("Metrics", names), *((f"{name}, over time", [f"{name}:{each}" for each in VARIANTS]) for name in names)]


def dimension_choices(blueprint: Blueprint) -> Groups:
    """By each path that some metric must name to reach an entity, and by each join of an entity to itself."""
    shown = {name: attributes for name, attributes in blueprint.manifest.entities.items() if attributes}
    ways: set[tuple[str, tuple[str, ...]]] = {(name, ()) for name in shown}
    ways |= {(cell.entity, cell.steps or ()) for cells in grain_grid(blueprint).values() for cell in cells}
    ways |= {(name, (hop.role,)) for name in shown for hop in blueprint.graph.leaving(name) if hop.target == name}
    return [
        (
            "@".join((entity, *steps)),
            [
                str(replace(member, steps=steps, grain=grain))
                for member in (blueprint.members[f"{entity}.{name}"] for name in shown[entity])
                for grain in (None, *(GRAINS.values() if member.stored.type in MOMENTS else ()))
            ],
        )
        for entity, steps in sorted(ways)
    ]
