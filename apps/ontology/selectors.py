"""Reads an ontology's facts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from apps.core.principal import Principal
from apps.evidence.verifier import Json
from apps.ontology.definition import Layer
from apps.ontology.facts import Fact, fact_id
from apps.ontology.models import Ontology
from apps.ontology.overlay import Knowledge, overlay
from apps.trust.selectors import find, find_visible
from apps.warehouse.catalogue import Catalogue
from apps.warehouse.engines import ENGINES


@dataclass(frozen=True)
class Description:
    """Each fact by name, with its `confidence` and `provenance`."""

    entities: dict[str, Json]
    joins: dict[str, Json]
    metrics: dict[str, Json]


@lru_cache(maxsize=32)
def knowledge_at(name: str, revision: str) -> Knowledge:
    """The ontology at that revision or, if it has just been changed, a later one."""
    return knowledge_of(Ontology.objects.get(name=name))


def knowledge_of(ontology: Ontology) -> Knowledge:
    catalogue = Catalogue.model_validate_json(ontology.catalogue)
    authored = Layer.model_validate(
        {key: ontology.document[key] for key in Layer.model_fields.keys() & ontology.document}
    )
    return overlay(catalogue, authored, ENGINES[catalogue.engine])


def describe(principal: Principal, name: str) -> Description:
    # Any owner may define a product on any ontology, so any owner may read its facts.
    finder = find if principal.builds else find_visible
    knowledge = knowledge_at(name, finder(principal, Ontology, name).revision)

    def described(kind: str, facts: Mapping[str, Fact]) -> dict[str, Json]:
        return {
            name: {**fact.model_dump(mode="json"), "confidence": signal.confidence, "provenance": signal.provenance}
            for name, fact in facts.items()
            if (signal := knowledge.signals[fact_id(kind, name)])
        }

    facts = knowledge.facts
    return Description(
        described("entity", facts.entities), described("join", facts.joins), described("metric", facts.metrics)
    )
