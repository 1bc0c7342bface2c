"""What an import has gathered so far, and what it has had to leave."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from apps.core.refusal import Refusal, shown
from apps.evidence.verifier import Json
from apps.ontology.definition import Layer, Proposal, StatedEntity, StatedJoin, StatedMetric, StatedTopic
from apps.ontology.facts import Facts, join_name
from apps.ontology.ossie.document import VENDOR, Described

Item = TypeVar("Item")


def because(why: str) -> Refusal:
    return Refusal("not_carried", f"{why}.")


class Draft:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.entities: dict[str, StatedEntity] = {}
        self.joins: dict[str, StatedJoin] = {}
        self.metrics: dict[str, StatedMetric] = {}
        self.concepts: dict[str, StatedTopic] = {}
        self.terms: dict[str, StatedTopic] = {}
        self.skipped: list[str] = []
        self._starts: set[tuple[str, ...]] = set()

    def skip(self, what: str, why: str) -> None:
        self.skipped.append(f"{what} is not carried: {why.removesuffix('.')}.")

    @contextmanager
    def trying(self, what: str) -> Iterator[None]:
        """A refusal raised inside leaves out that one thing."""
        try:
            yield
        except Refusal as refusal:
            self.skip(what, re.sub("^The ", "the ", refusal.message))
        except RecursionError:
            self.skip(what, "it is nested too deeply")

    def wording(self, what: str, part: Described) -> Json:
        """The part's description and synonyms. Whatever else it says beside its definition is listed as left."""
        context = part.ai_context
        for vendor in dict.fromkeys(each.vendor_name for each in part.custom_extensions):
            if vendor.upper() != VENDOR:
                self.skip(f"The {shown(vendor)} extension of {what}", "it is for another tool")
        for key in (*(part.model_extra or ()), *(f"ai_context.{key}" for key in context.model_extra or ())):
            self.skip(f"The key {shown(key)} of {what}", "Assay has no place for it")
        examples = f"Examples: {'; '.join(context.examples)}" if context.examples else ""
        texts = dict.fromkeys(filter(None, (part.description, context.instructions, examples)))
        return {"description": "\n\n".join(texts), "synonyms": context.synonyms}

    def unworded(self, what: str, part: Described, why: str) -> None:
        """For a part whose wording has nowhere to go."""
        if any(self.wording(what, part).values()):
            self.skip(f"The wording of {what}", why)

    def add_join(self, join: StatedJoin, name: str) -> None:
        """Two joins of one pair that start from the same columns would share a role, so the later goes by `name`."""
        start = (join.source, join.target, *sorted(join.columns))
        if start in self._starts and not join.role:
            join = join.model_copy(update={"role": name.replace("@", "_")[:200]})
        self._starts.add(start)
        self.joins.setdefault(join_name(join.source, join.target, join.columns), join)

    def proposal(self) -> Proposal:
        joins = list(self.joins.values())
        layer = Layer(
            entities=self.entities, joins=joins, metrics=self.metrics, concepts=self.concepts, terms=self.terms
        )
        return Proposal(layer, list(dict.fromkeys(self.skipped)))


def keep(kept: dict[str, Item], name: str, item: Item) -> None:
    if not 0 < len(name) <= 200 or "\x00" in name:
        raise because("a name takes 1 to 200 characters")
    if kept.setdefault(name, item) != item:
        raise because("an earlier one has the same name")


class Names(dict[str, Item]):
    """Things by name, found in any case where only one could be meant."""

    def __init__(self, items: Mapping[str, Item]) -> None:
        super().__init__(items)
        self._folded: dict[str, list[str]] = {}
        for name in items:
            self._folded.setdefault(name.casefold(), []).append(name)

    def spelled(self, name: str) -> str | None:
        alike = [name] if name in self else self._folded.get(name.casefold(), [])
        return alike[0] if len(alike) == 1 else None

    def find(self, name: str) -> Item | None:
        return None if (spelled := self.spelled(name)) is None else self[spelled]
