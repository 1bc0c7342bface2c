"""Lays what was inferred, and then what was authored, over what the catalogue declares."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import get_args

from typing_extensions import TypedDict

from apps.core.refusal import Refusal, at
from apps.ontology.claims import Claim, Origin, claims_of
from apps.ontology.declared import bare_entities, declared_layer, shown_by_views
from apps.ontology.definition import Layer, Source
from apps.ontology.facts import Facts
from apps.ontology.fitting import Fitting
from apps.ontology.signal import Signal, Validation
from apps.warehouse.catalogue import Catalogue
from apps.warehouse.dialect import Dialect

# From weakest to strongest.
ORIGINS: tuple[Origin, ...] = (*get_args(Source), "author")


class Review(TypedDict):
    state: Validation
    by: str
    at: str
    # Whether the fact's own entry in the document made it, in which case it goes when the entry stops saying so.
    stated: bool


@dataclass(frozen=True)
class Knowledge:
    # What can be used, which is no draft and no misfit; and by id, the signal of each.
    facts: Facts
    signals: dict[str, Signal]
    # By id, the strongest claim to each fact, whether or not it can be used.
    claims: dict[str, Claim]
    # By id, why a claim does not fit; and those that would, but for a draft that they rest on.
    misfits: dict[str, Refusal]
    waiting: list[str]


def overlay(
    catalogue: Catalogue, layers: Mapping[Origin, Layer], reviews: Mapping[str, Review], dialect: Dialect
) -> Knowledge:
    """`reviews` is by a claim's fingerprint."""
    claims: dict[str, Claim] = {}
    usable: dict[str, Claim] = {}

    def lay(stated: Claim) -> None:
        review = reviews.get(stated.fingerprint) if reviews else None
        claim = replace(stated, signal=replace(stated.signal, validation_state=review["state"])) if review else stated
        claims[claim.id] = claim
        # A draft of a change leaves the weaker claim in use. There is only one way to state a table or a join.
        if claim.state != "draft":
            usable[claim.id] = claim
        elif claim.kind in ("entity", "join"):
            usable.pop(claim.id, None)

    for claim in _weakest_first(catalogue, layers):
        lay(claim)
    # Again for as long as it finds more, since a view may rest on a view.
    while inherited := [claim for claim in _inherited_tags(catalogue, usable) if claim.id not in claims]:
        for claim in inherited:
            lay(claim)
    tables = bare_entities(catalogue)
    whole = Fitting(claims.values(), tables, dialect)
    in_use = whole if usable == claims else Fitting(usable.values(), tables, dialect)
    signals = {fact: claim.signal for fact, claim in usable.items() if fact not in in_use.misfits}
    waiting = [fact for fact in in_use.misfits if fact not in whole.misfits]
    return Knowledge(in_use.facts, signals, claims, whole.misfits, waiting)


def _weakest_first(catalogue: Catalogue, layers: Mapping[Origin, Layer]) -> Iterator[Claim]:
    declared = {claim.id: claim for claim in claims_of(declared_layer(catalogue), "catalogue")}
    yield from declared.values()
    for origin in ORIGINS:
        with at(*(() if origin == "author" else ("inferred", origin))):
            claims = list(claims_of(layers[origin], origin)) if origin in layers else []
        for claim in claims:
            if not (known := declared.get(claim.id)):
                yield claim
            elif origin == "author":
                yield _over_declared(claim, known)
            elif claim.kind not in ("key", "join", "sensitive"):
                yield claim


def _inherited_tags(catalogue: Catalogue, claims: Mapping[str, Claim]) -> Iterator[Claim]:
    tagged = {
        (str(each.entity), str(each.attribute)) for each in claims.values() if each.kind == "sensitive" and each.value
    }
    return claims_of(shown_by_views(catalogue, tagged), "catalogue")


def _over_declared(claim: Claim, declared: Claim) -> Claim:
    """Restating what the catalogue declares does not make it authored."""
    if claim.kind == "join":
        value = {**declared.value, **claim.value}
    elif claim.value == declared.value or (claim.kind == "key" and set(claim.value) == set(declared.value)):
        value = declared.value
    else:
        return claim
    signal = replace(claim.signal, inference_method=claim.stated.inference_method or "fk_constraint")
    return replace(claim, value=value, signal=signal, origin="catalogue" if claim.kind == "entity" else "author")
