"""Gathers what the project states, and settles keys and the direction of joins once all of it is known."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from apps.core.inputs import parse
from apps.core.refusal import Refusal, shown
from apps.ontology.definition import Layer, Proposal, StatedMetric
from apps.ontology.facts import Facts, Join


def cannot(why: str) -> Refusal:
    """Inside `Draft.carrying`, this skips one thing and lets the import go on."""
    return Refusal("not_carried", why)


class Claim(IntEnum):
    """Why some columns are held to be unique. The first of these that an entity has gives its key."""

    PRIMARY_KEY = 1
    PRIMARY_ENTITY = 2
    UNIQUE_NOT_NULL = 3
    COMBINATION = 4
    INFERRED_BY_DBT = 5
    # These may be NULL, so they can end a join and cannot be a key.
    UNIQUE = 6


@dataclass
class Notes:
    label: str = ""
    description: str = ""
    synonyms: tuple[str, ...] = ()
    codes: dict[str, str] | None = None
    sensitive: bool = False

    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}


class Draft:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.entities: dict[str, Notes] = defaultdict(Notes)
        self.attributes: dict[str, dict[str, Notes]] = defaultdict(lambda: defaultdict(Notes))
        self.unique: dict[str, list[tuple[Claim, list[str]]]] = defaultdict(list)
        self.metrics: dict[str, StatedMetric] = {}
        self.skipped: list[str] = []
        self._joins: list[tuple[str, Join]] = []

    def skip(self, what: str, why: str) -> None:
        self.skipped.append(f"{what} is left out: {why[0].lower()}{why[1:].removesuffix('.')}.")

    @contextmanager
    def carrying(self, what: str) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.skip(what, refusal.message)
        except RecursionError:
            self.skip(what, "it is nested too deeply")

    def attribute(self, entity: str, column: str) -> str:
        known, bare = self.facts.entities[entity].attributes, column.strip().strip('"`')
        alike = [bare] if bare in known else [name for name in known if name.casefold() == bare.casefold()]
        if len(alike) != 1:
            raise cannot(f"{shown(column)} is not a column of {entity} in the warehouse")
        return alike[0]

    def claim(self, why: Claim, entity: str, columns: Iterable[str]) -> None:
        if not (attributes := list(dict.fromkeys(self.attribute(entity, each) for each in columns))):
            raise cannot("it names no column")
        self.unique[entity].append((why, attributes))

    def join(self, what: str, source: str, columns: Sequence[str], target: str, to: Sequence[str]) -> Join:
        if not columns or len(set(columns)) != len(to):
            raise cannot("its two ends do not name the same number of columns")
        pairs = {self.attribute(source, a): self.attribute(target, b) for a, b in zip(columns, to, strict=False)}
        join = Join(source=source, target=target, columns=pairs, role="_".join(pairs))
        self._joins.append((what, join))
        return self.facts.joins.get(join.name, join)

    def key(self, entity: str) -> list[str]:
        """The warehouse's own primary key outranks the project's."""
        known = self.facts.entities[entity]
        if known.key and known.enforces_unique(known.key):
            return known.key
        order = {name: position for position, name in enumerate(known.attributes)}
        keys = [(why, [order[each] for each in key], key) for why, key in self.unique[entity] if why < Claim.UNIQUE]
        return min(keys)[2] if keys else []

    def proposal(self) -> Proposal:
        joins = {}
        for what, given in self._joins:
            with self.carrying(what):
                join = self._many_to_one(given)
                joins[join.name] = {"from": join.source, "to": join.target, "columns": join.columns}
        entities = {name: stated for name in sorted(self.facts.entities) if (stated := self._entity(name))}
        layer = {"entities": entities, "joins": [joins[name] for name in sorted(joins)], "metrics": self.metrics}
        return Proposal(parse(Layer, layer), list(dict.fromkeys(self.skipped)))

    def _entity(self, name: str) -> dict[str, Any]:
        attributes = {each: stated for each, notes in self.attributes[name].items() if (stated := notes.stated())}
        parts = {"key": self.key(name) if self.unique[name] else [], "attributes": attributes}
        return self.entities[name].stated() | {part: value for part, value in parts.items() if value}

    def _many_to_one(self, join: Join) -> Join:
        """A relationships test says that values exist at the far end, and not that each is there once."""
        if join.source == join.target and all(column == to for column, to in join.columns.items()):
            raise cannot("it joins each row to itself")
        far = self._unique_sets(join.target)
        # With nothing known of the far end, the project's word stands until signing tests it.
        if not far or any(map(set(join.columns.values()).issuperset, far)):
            return join
        if any(map(set(join.columns).issuperset, self._unique_sets(join.source))):
            turned = {to: column for column, to in join.columns.items()}
            return Join(source=join.target, target=join.source, columns=turned, role="_".join(turned))
        raise cannot(f"neither end of {join.name} is known to be unique, so it could multiply rows")

    def _unique_sets(self, entity: str) -> list[list[str]]:
        known = self.facts.entities[entity]
        return [each for each in (known.key, *known.unique, *(key for _, key in self.unique[entity])) if each]
