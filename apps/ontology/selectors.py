"""Reads an ontology's facts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from apps.core.caching import latest_only
from apps.core.inputs import Input, Name, Text
from apps.core.principal import Principal
from apps.core.reply import Confidence, Provenance
from apps.evidence.verifier import Json
from apps.ontology.claims import Claim, FactKind, Origin
from apps.ontology.definition import Layer
from apps.ontology.facts import Fact, fact_id
from apps.ontology.models import Ontology
from apps.ontology.overlay import Knowledge, Review, overlay
from apps.ontology.signal import Method, Validation
from apps.trust.selectors import find, find_visible, visible
from apps.warehouse.catalogue import Catalogue
from apps.warehouse.engines import ENGINES


class Which(Input):
    name: Name


class FactSearch(Which):
    q: Text = Field("", description="Part of a fact's id.")
    kind: FactKind | None = None
    entity: Text | None = None
    state: Validation | None = None
    method: Method | None = None
    owed: bool = Field(False, description="Only the review queue: drafts, unconfirmed guesses and misfits.")
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=10_000)


@dataclass(frozen=True)
class Description:
    """Each fact that is in use, by name, with its `confidence` and `provenance`."""

    entities: dict[str, Json]
    joins: dict[str, Json]
    metrics: dict[str, Json]
    concepts: dict[str, Json]
    terms: dict[str, Json]


@dataclass(frozen=True)
class ListedFact:
    id: str
    kind: FactKind
    name: str
    value: Any
    entity: str | None
    attribute: str | None
    origin: Origin
    confidence: Confidence
    provenance: Provenance
    # Of what it now says. Pass it with a review, to have that refused if the fact has moved.
    fingerprint: str
    # Who last set its state, and when.
    review: Review | None
    # Why it does not fit the catalogue or the other facts.
    misfit: str | None


@dataclass(frozen=True)
class FactPage:
    facts: list[ListedFact]
    total: int


def knowledge_at(name: str, revision: str) -> Knowledge:
    """The ontology at that revision or, if it has just been changed, a later one."""
    found, knowledge = _loaded(name, revision)
    # Asking again files it under its own revision. That one may yet be rolled back, and this one be current again.
    return knowledge if found == revision else _loaded(name, found)[1]


def knowledge_of(ontology: Ontology) -> Knowledge:
    catalogue = Catalogue.model_validate_json(ontology.catalogue)
    return overlay(catalogue, layers_of(ontology), ontology.reviews, ENGINES[catalogue.engine])


def layers_of(ontology: Ontology) -> dict[Origin, Layer]:
    authored = {key: ontology.document[key] for key in Layer.model_fields.keys() & ontology.document}
    return {origin: Layer.model_validate(each) for origin, each in {**ontology.inferred, "author": authored}.items()}


def readable_ontologies(principal: Principal) -> list[Ontology]:
    return list(Ontology.objects.order_by("name")) if _reads_all(principal) else visible(principal, Ontology)


def find_readable(principal: Principal, name: str) -> Ontology:
    return (find if _reads_all(principal) else find_visible)(principal, Ontology, name)


def find_managed(principal: Principal, name: str) -> Ontology:
    ontology = find(principal, Ontology, name)
    principal.require_owner(ontology.owner_id, f"change the {ontology}")
    return ontology


def describe(principal: Principal, name: str) -> Description:
    knowledge = knowledge_at(name, find_readable(principal, name).revision)

    def described(kind: FactKind, facts: Mapping[str, Fact]) -> dict[str, Json]:
        return {
            name: {**fact.model_dump(mode="json"), "confidence": signal.confidence, "provenance": signal.provenance}
            for name, fact in facts.items()
            if (signal := knowledge.signals[fact_id(kind, name)])
        }

    facts = knowledge.facts
    return Description(
        entities=described("entity", facts.entities),
        joins=described("join", facts.joins),
        metrics=described("metric", facts.metrics),
        concepts=described("concept", facts.concepts),
        terms=described("term", facts.terms),
    )


def search_facts(principal: Principal, search: FactSearch) -> FactPage:
    ontology = find_readable(principal, search.name)
    knowledge, words = knowledge_at(ontology.name, ontology.revision), search.q.casefold()

    def matches(claim: Claim) -> bool:
        asked = (search.kind, search.entity, search.state, search.method)
        found = (claim.kind, claim.entity, claim.state, claim.method)
        return all(each in (None, value) for each, value in zip(asked, found, strict=True))

    claims = owed_review(knowledge) if search.owed else knowledge.claims.values()
    found = sorted((each for each in claims if matches(each) and words in each.id.casefold()), key=lambda each: each.id)
    listed = [_listed(each, ontology, knowledge) for each in found[search.offset : search.offset + search.limit]]
    return FactPage(listed, len(found))


def owed_review(knowledge: Knowledge) -> list[Claim]:
    return [
        each for each in knowledge.claims.values() if each.signal.confidence != "HIGH" or each.id in knowledge.misfits
    ]


@latest_only
def _loaded(name: str, _: str) -> tuple[str, Knowledge]:
    ontology = Ontology.objects.get(name=name)
    return ontology.revision, knowledge_of(ontology)


def _reads_all(principal: Principal) -> bool:
    """Any owner may define a product on any ontology, and any approver may be asked to approve one."""
    return principal.builds or "approver" in principal.roles


def _listed(claim: Claim, ontology: Ontology, knowledge: Knowledge) -> ListedFact:
    misfit = knowledge.misfits.get(claim.id)
    return ListedFact(
        id=claim.id,
        kind=claim.kind,
        name=claim.name,
        value=claim.value,
        entity=claim.entity,
        attribute=claim.attribute,
        origin=claim.origin,
        confidence=claim.signal.confidence,
        provenance=claim.signal.provenance,
        fingerprint=claim.fingerprint,
        review=ontology.reviews.get(claim.fingerprint),
        misfit=misfit.message if misfit else None,
    )
