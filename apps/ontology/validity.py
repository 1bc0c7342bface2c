"""Whether an ontology is whole enough to be signed and released."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from apps.ontology.facts import Facts
from apps.ontology.overlay import Knowledge
from apps.trust.report import Objection
from apps.warehouse.catalogue import NUMBERS

RULES = ["catalogue", "keys", "joins", "metrics", "drafts"]

_LISTED = 20


@dataclass(frozen=True)
class Validity:
    # Invalid with any block, and partial with any caveat.
    verdict: Literal["valid", "partial", "invalid"]
    objections: list[Objection]


def validity(knowledge: Knowledge) -> Validity:
    objections = sorted(
        {*_misfits(knowledge), *_gaps(knowledge), *mismatched_joins(knowledge.facts, "joins", "caveat")}
    )
    blocked = any(each.level == "blocked" for each in objections)
    return Validity("invalid" if blocked else "partial" if objections else "valid", objections)


def mismatched_joins(facts: Facts, rule: str, level: Literal["blocked", "caveat"]) -> Iterator[Objection]:
    """A date and a timestamp do not agree: they would match at midnight only."""
    for join in facts.joins.values():
        for column, to in join.columns.items():
            near = facts.entities[join.source].attributes[column].shape.type
            far = facts.entities[join.target].attributes[to].shape.type
            if near != far and not {near, far} <= set(NUMBERS):
                message = f"the join {join.name} compares {near} with {far}. Join columns of one type."
                yield Objection("caveat" if "other" in (near, far) else level, rule, message)


def _misfits(knowledge: Knowledge) -> Iterator[Objection]:
    for fact, refusal in knowledge.misfits.items():
        if (claim := knowledge.claims[fact]).state != "draft":
            rule = {"key": "keys", "join": "joins", "metric": "metrics"}.get(claim.kind, "catalogue")
            yield Objection("blocked", rule, f"the {fact} no longer fits. {refusal.message}")
    if not knowledge.facts.entities:
        yield Objection("blocked", "drafts", "every entity is a draft. Apply at least one.")


def _gaps(knowledge: Knowledge) -> Iterator[Objection]:
    if keyless := [name for name, entity in knowledge.facts.entities.items() if not entity.key]:
        yield Objection("caveat", "keys", f"no key is known for {_some(keyless)}.")
    # What the catalogue declares of a table goes out of use with it, as whoever made it a draft meant.
    if waiting := [fact for fact in knowledge.waiting if knowledge.claims[fact].origin != "catalogue"]:
        yield Objection("caveat", "drafts", f"these rest on a draft, and are not in use: {_some(waiting)}.")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(sorted(names)[:_LISTED]) + more
