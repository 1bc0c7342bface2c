"""The product gate, V1 to V7: what must hold before a product can be signed."""

from apps.jobs.registry import Progress
from apps.ontology.validity import mismatched_joins
from apps.products.content import Content
from apps.products.gate import fit, trial
from apps.products.gate.survey import survey
from apps.products.grid import Cell
from apps.trust.report import Mode, Objection, Report
from apps.warehouse.client import Warehouse

RULES = ["V1", "V2", "V3", "V4", "V5", "V6", "V7"]


def validate(content: Content, warehouse: Warehouse | None, progress: Progress) -> Report:
    """With no warehouse the report is structural: it takes the catalogue as last read, and the keys, on trust."""
    mode: Mode = "live" if warehouse else "structural"
    objections = gaps(content)
    if warehouse:
        progress(0, 1, "Reading the catalogue")
        objections.update(fit.tables(content, warehouse.catalogue()))
    if any(each.level == "blocked" for each in objections):
        return Report(mode, ["V1", "V2", "V4"], sorted(objections))
    blueprint = content.blueprint()
    found = survey(blueprint)
    if found.objections and not found.grid:
        return Report(mode, RULES[:4], sorted({*objections, *found.objections}))
    objections.update(found.objections, trial.determinism(content, blueprint, found.requests))
    if warehouse:
        objections.update(trial.live(blueprint, warehouse, found.requests, progress))
    else:
        objections.add(
            Objection("caveat", "V7", "the warehouse was not asked, so no key was measured and no request was run.")
        )
    grid = {metric: _brief(cells) for metric, cells in found.grid.items()}
    return Report(
        mode, RULES if warehouse else RULES[:-1], sorted(objections), {"grid": grid, "requests": len(found.requests)}
    )


def gaps(content: Content) -> set[Objection]:
    """What can be seen from the facts alone. With a block among them, the product cannot even be loaded."""
    return {*fit.entities(content), *mismatched_joins(content.facts, "V2", "blocked"), *fit.metrics(content)}


def _brief(cells: list[Cell]) -> dict[str, list[str]]:
    """By verdict, with the hop that it comes from, the entities that have it."""
    brief: dict[str, list[str]] = {}
    for cell in cells:
        brief.setdefault(f"{cell.verdict} at {cell.hop}" if cell.hop else cell.verdict, []).append(cell.spelling)
    return brief
