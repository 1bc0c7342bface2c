"""What an agent is told about a product: enough to ask a question that will be served."""

from collections.abc import Mapping

from typing_extensions import TypedDict

from apps.core.reply import Confidence
from apps.ontology.facts import Named, fact_id
from apps.ontology.signal import Signal
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.paths import first_fan
from apps.warehouse.catalogue import ValueType


class Described(TypedDict):
    name: str
    type: ValueType
    label: str
    description: str
    synonyms: list[str]


class DescribedMetric(Described):
    entity: str
    additive: bool
    # The entities by whose attributes it can be grouped. Those of any entity can filter it.
    group_by: list[str]
    confidence: Confidence


class Description(TypedDict):
    description: str
    time_zone: str
    metrics: list[DescribedMetric]
    dimensions: list[Described]


def describe(blueprint: Blueprint, signals: Mapping[str, Signal]) -> Description:
    manifest, facts = blueprint.manifest, blueprint.facts

    def groupable(root: str, target: str) -> bool:
        path, *_ = blueprint.graph.candidates(root, target, ())
        return first_fan(path) is None or manifest.overlapping_groups == "allow"

    metrics = [
        DescribedMetric(
            **_described(name, blueprint.expressions[name].shape.type, metric),
            entity=metric.entity,
            additive=blueprint.expressions[name].additive,
            group_by=[each for each, shown in manifest.entities.items() if shown and groupable(metric.entity, each)],
            confidence=signals[fact_id("metric", name)].confidence,
        )
        for name, metric in facts.metrics.items()
    ]
    dimensions = [
        _described(name, member.stored.type, facts.entities[member.entity].attributes[member.attribute])
        for name, member in blueprint.members.items()
    ]
    return Description(
        description=manifest.description, time_zone=manifest.time_zone, metrics=metrics, dimensions=dimensions
    )


def _described(name: str, kind: ValueType, fact: Named) -> Described:
    return Described(name=name, type=kind, label=fact.label, description=fact.description, synonyms=fact.synonyms)
