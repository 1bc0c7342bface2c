"""What a product's signature covers: its manifest, and just the facts that the manifest reads."""

from pydantic import BaseModel

from apps.ontology.facts import Facts, fact_id
from apps.ontology.overlay import Knowledge
from apps.products.compiler.blueprint import Blueprint, Manifest
from apps.warehouse.engines import ENGINES


class Content(BaseModel):
    manifest: Manifest
    facts: Facts

    def blueprint(self) -> Blueprint:
        return Blueprint(self.manifest, self.facts, ENGINES[self.facts.engine])


def freeze(manifest: Manifest, knowledge: Knowledge) -> Content:
    """Drafts are left out, and so is whatever the ontology no longer has. The gate names the gap."""

    def usable(kind: str, name: str) -> bool:
        signal = knowledge.signals.get(fact_id(kind, name))
        return signal is not None and signal.validation_state != "draft"

    facts = knowledge.facts
    shown = {name: sorted(set(names)) for name, names in manifest.entities.items()}
    read = {name: {*names, *facts.entities[name].key} for name, names in shown.items() if usable("entity", name)}
    joins = {
        name: join
        for name, join in facts.joins.items()
        if {join.source, join.target} <= read.keys() and usable("join", name)
    }
    metrics = {
        name: facts.metrics[name]
        for name in manifest.metrics
        if usable("metric", name) and facts.metrics[name].entity in read
    }
    for join in joins.values():
        read[join.source].update(join.columns)
        read[join.target].update(join.columns.values())
    for metric in metrics.values():
        read[metric.entity].update(metric.reads)
    entities = {}
    for name, names in read.items():
        entity = facts.entities[name]
        attributes = {each: attribute for each, attribute in entity.attributes.items() if each in names}
        unique = [columns for columns in entity.unique if names.issuperset(columns)]
        entities[name] = entity.model_copy(update={"attributes": attributes, "unique": unique})
    return Content(
        manifest=manifest.model_copy(update={"entities": shown, "metrics": sorted(set(manifest.metrics))}),
        facts=Facts(engine=facts.engine, entities=entities, joins=joins, metrics=metrics),
    )
