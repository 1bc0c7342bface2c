"""The product gate, V1 to V7: what must hold, in the live warehouse, before a product can be signed."""

from apps.products.content import Content
from apps.products.gate import fit, trial
from apps.products.gate.survey import survey
from apps.trust.report import Report
from apps.warehouse.client import Warehouse

RULES = ["V1", "V2", "V3", "V4", "V5", "V6", "V7"]


def validate(content: Content, warehouse: Warehouse) -> Report:
    objections = {*fit.tables(content, warehouse.catalogue()), *fit.joins(content), *fit.metrics(content)}
    if any(each.level == "blocked" for each in objections):
        return Report("live", ["V1", "V2", "V4"], sorted(objections))
    blueprint = content.blueprint()
    found = survey(blueprint)
    objections.update(found.objections, trial.determinism(content, blueprint, found.requests))
    # With a false key, every request that crosses it would fail too, and say no more.
    objections.update(list(trial.keys(blueprint, warehouse)) or trial.reads(blueprint, warehouse, found.requests))
    return Report("live", RULES, sorted(objections), {"grid": found.grid, "requests": len(found.requests)})
