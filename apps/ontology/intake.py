"""Takes in what a source proposes, as far as it fits, and says what it could not carry."""

from dataclasses import dataclass

from apps.core.principal import Principal
from apps.evidence.verifier import Json
from apps.ontology import layers
from apps.ontology.authoring import editing, set_layer
from apps.ontology.claims import DEFAULTS, Claim, claims_of
from apps.ontology.definition import Layer, Proposal, Source
from apps.ontology.overlay import Knowledge
from apps.ontology.selectors import knowledge_at, knowledge_of


@dataclass(frozen=True)
class Imported:
    # By id: the facts that are new, that say something else now, and that `replace` dropped.
    added: list[str]
    updated: list[str]
    removed: list[str]
    # Whether the new facts are drafts, which wait in the review queue.
    drafts: bool
    skipped: list[str]
    # The signed things that this has changed, each as "KIND NAME".
    changed: list[str]


def take_in(principal: Principal, name: str, source: Source, proposal: Proposal, *, replace: bool = False) -> Imported:
    with editing(principal, name, "facts.import", source=source) as (ontology, edit):
        before, earlier = knowledge_at(name, ontology.revision), ontology.inferred.get(source, {})
        offered = Layer.model_validate(layers.merged({}, proposal.layer))
        claims, skipped = list(claims_of(offered, source)), list(proposal.skipped)

        def lay(left_out: list[Claim]) -> Knowledge:
            kept = layers.without(layers.stored(offered), (claim.path for claim in left_out))
            set_layer(ontology, source, layers.merged({} if replace else earlier, Layer.model_validate(kept)))
            return knowledge_of(ontology)

        settled = {claim.id: claim for claim in claims if _is_settled(claim, before, replace)}
        after = lay([*settled.values()])
        if misfits := [claim for claim in claims if claim.id not in settled and _is_own_misfit(claim, after)]:
            skipped += [f"The {claim.id} does not fit. {after.misfits[claim.id].message}" for claim in misfits]
            after = lay([*settled.values(), *misfits])
        skipped += [
            f"The {claim.id} stays as the {held.origin} has it, which differs."
            for claim in claims
            if (held := after.claims.get(claim.id)) and held.origin != source and _disagree(claim, held)
        ]
        old, new = (_values(each, source) for each in (earlier, ontology.inferred.get(source, {})))
        added, removed = sorted(new.keys() - old.keys()), sorted(old.keys() - new.keys())
        updated = sorted(fact for fact in old.keys() & new.keys() if old[fact] != new[fact])
        edit.facts = [*added, *updated, *removed]
    return Imported(added, updated, removed, DEFAULTS[source].validation_state == "draft", skipped, edit.changed)


def _is_settled(claim: Claim, known: Knowledge, replace: bool) -> bool:
    """A guess never changes a fact that is there, and nothing inferred changes what the catalogue enforces."""
    if not (held := known.claims.get(claim.id)) or (replace and held.origin == claim.origin):
        return False
    guess = DEFAULTS[claim.origin].validation_state == "draft"
    # A guess that comes back in an exported file is a guess still.
    echo = held.signal.confidence != "HIGH" and held.origin in ("model", "query_log") and not _disagree(claim, held)
    return guess or echo or (held.origin == "catalogue" and claim.kind in ("key", "join", "sensitive"))


def _is_own_misfit(claim: Claim, known: Knowledge) -> bool:
    return claim.id in known.misfits and known.claims[claim.id].origin == claim.origin


def _disagree(claim: Claim, held: Claim) -> bool:
    if claim.kind in ("key", "synonyms"):
        return set(claim.value) != set(held.value)
    if claim.kind == "join":
        return "role" in claim.value and bool(claim.value["role"] != held.value.get("role"))
    return bool(claim.value != held.value)


def _values(layer: Json, source: Source) -> Json:
    return {claim.id: claim.value for claim in claims_of(Layer.model_validate(layer), source)}
