"""An ontology as one agent reads it: as it stands, or as it was at the release that the agent is pinned to."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from typing_extensions import TypedDict

from apps.core.caching import latest_only
from apps.core.refusal import Refusal
from apps.ontology.claims import DEFAULTS
from apps.ontology.facts import Entity, Facts
from apps.ontology.governance import lifecycle_at
from apps.ontology.selectors import knowledge_at
from apps.ontology.signal import Signal
from apps.trust.kinds import State
from apps.trust.lifecycle import Release, Stage
from apps.trust.selectors import verified_content

_NAMED_IN_A_HINT = 5


class Head(NamedTuple):
    """Where an ontology stands at this moment."""

    name: str
    revision: str
    digest: str
    signed_digest: str
    signature: str | None


class OntologyStanding(TypedDict):
    name: str
    # None where the facts match no release that is in force.
    release: int | None
    stage: Stage
    state: State


@dataclass(frozen=True, eq=False)
class Edition:
    standing: OntologyStanding
    digest: str
    # The signature that covers that digest, if one does.
    signature: str | None
    pinned: bool
    facts: Facts
    signals: dict[str, Signal]
    # The entities that may be looked at today, with today's sensitive tags. A pin never widens them.
    visible: Facts

    def unconfirmed(self, facts: Iterable[str]) -> list[str]:
        return [fact for fact in facts if self.signals[fact].confidence != "HIGH"]

    def how_to_confirm(self, facts: list[str]) -> str:
        named, name = facts[:_NAMED_IN_A_HINT], self.standing["name"]
        guesses = "; ".join(f"the {fact}, {self.signals[fact].origin}" for fact in named)
        return (
            f"Nobody has confirmed {guesses}. Say so with the answer. The ontology's owner can confirm it in the "
            f"review queue{' for the next release' * self.pinned}: "
            f"`assay ontology review {name} confirm {shlex.join(named)}`."
        )


def edition_of(head: Head, pin: int | None) -> Edition:
    return _edition((head.name, pin), head)


def release_in_force(name: str, revision: str, number: int) -> Release:
    releases = lifecycle_at(name, revision).releases()
    if number not in releases or releases[number].retired:
        live = [str(each) for each, release in releases.items() if not release.retired]
        fix = f"Pin release {' or '.join(live[:3])}" if live else "Release it"
        problem = "is retired" if number in releases else "does not exist"
        message = f"Release {number} of the ontology {name} {problem}. {fix}, or take the agent's pin away."
        raise Refusal("release_retired" if number in releases else "unknown_name", message, status=409)
    return releases[number]


@latest_only
def _edition(reader: tuple[str, int | None], head: Head) -> Edition:
    name, pin = reader
    known = knowledge_at(name, head.revision)
    if pin is not None:
        release = release_in_force(name, head.revision, pin)
        facts = Facts.model_validate(verified_content(release.signature).content)
        noted = {fact: Signal(*parts) for fact, parts in release.notes["signals"].items()}
        signals = dict.fromkeys(facts.ids(), DEFAULTS["catalogue"]) | noted
        standing = OntologyStanding(name=name, release=pin, stage="released", state="trusted")
        return Edition(standing, release.digest, release.signature, True, facts, signals, _within(facts, known.facts))
    moves, is_signed = lifecycle_at(name, head.revision), head.digest == head.signed_digest
    matching = (number for number, each in moves.releases().items() if each.digest == head.digest and not each.retired)
    state: State = "trusted" if is_signed else "changed" if head.signature else "unsigned"
    standing = OntologyStanding(name=name, release=next(matching, None), stage=moves.stage(head.digest), state=state)
    signature = head.signature if is_signed else None
    return Edition(standing, head.digest, signature, False, known.facts, known.signals, known.facts)


def _within(released: Facts, current: Facts) -> Facts:
    def narrowed(old: Entity, new: Entity) -> Entity:
        attributes = {
            name: each.model_copy(update={"sensitive": each.sensitive or new.attributes[name].sensitive})
            for name, each in old.attributes.items()
            if name in new.attributes
        }
        return old.model_copy(update={"attributes": attributes, "self_contained": new.self_contained})

    now = current.entities
    entities = {name: narrowed(each, now[name]) for name, each in released.entities.items() if name in now}
    joins = {name: each for name, each in released.joins.items() if {each.source, each.target} <= entities.keys()}
    return Facts(engine=released.engine, entities=entities, joins=joins)
