"""A claim is one fact as one source states it. Each has a signal of its own, and is reviewed on its own."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal

import orjson

from apps.core.refusal import Path, Refusal
from apps.ontology.definition import Layer, Source, Stated
from apps.ontology.facts import fact_id, join_name
from apps.ontology.signal import Method, Signal, Validation

Origin = Source | Literal["catalogue", "author"]
# In the order that they are laid: each rests only on those before it.
FactKind = Literal[
    "entity", "key", "label", "description", "synonyms", "codes", "sensitive", "join", "metric", "concept", "term"
]

# What a fact's signal is unless it states one. A guess starts as a draft.
DEFAULTS: dict[Origin, Signal] = {
    "catalogue": Signal("fk_constraint"),
    "model": Signal("llm_suggested", "draft"),
    "query_log": Signal("observed_in_query_log", "draft"),
    "dbt": Signal("dbt_import"),
    "ossie": Signal("manually_authored"),
    "author": Signal("manually_authored"),
}

_WORDS: tuple[FactKind, ...] = ("label", "description", "synonyms")
_SIGNAL_KEYS = set(Stated.model_fields)


@dataclass(frozen=True)
class Claim:
    kind: FactKind
    name: str
    # As JSON.
    value: Any
    origin: Origin
    signal: Signal
    # What it is about, where that is one entity or one of its attributes.
    entity: str | None = None
    attribute: str | None = None
    # Where its layer states it, and what the entry there says of its signal.
    path: Path = ()
    stated: Stated = field(default_factory=Stated)

    @property
    def id(self) -> str:
        return fact_id(self.kind, self.name)

    @property
    def method(self) -> Method:
        return self.signal.inference_method

    @property
    def state(self) -> Validation:
        return self.signal.validation_state

    @property
    def fingerprint(self) -> str:
        """What a review is of. When the fact comes to say something else, the review lapses."""
        substance = [self.id, self.method, None if self.kind == "join" else self.value]
        return sha256(orjson.dumps(substance, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def subject(*names: str) -> str:
    """`entity` or `entity.attribute`, with quotes around a name that would make that ambiguous."""
    return ".".join(json.dumps(name, ensure_ascii=False) if {".", '"'} & set(name) else name for name in names)


def claims_of(layer: Layer, origin: Origin) -> Iterator[Claim]:
    for name, entity in layer.entities.items():
        if origin in ("catalogue", "author"):
            yield _claim(origin, "entity", name, None, entity, ("entities", name), name)
        yield from _fields(origin, ("key", *_WORDS), entity, ("entities", name), name)
        for column, attribute in entity.attributes.items():
            path = ("entities", name, "attributes", column)
            yield from _fields(origin, (*_WORDS, "codes", "sensitive"), attribute, path, name, column)
    first: dict[str, int] = {}
    for index, join in enumerate(layer.joins):
        name = join_name(join.source, join.target, join.columns)
        if first.setdefault(name, index) != index:
            message = f"This join is also at joins[{first[name]}]. Keep one."
            raise Refusal("invalid_input", message, path=("joins", index))
        yield _claim(origin, "join", name, _substance(join), join, ("joins", index), join.source)
    for name, metric in layer.metrics.items():
        yield _claim(origin, "metric", name, _substance(metric), metric, ("metrics", name), metric.entity)
    for name, concept in layer.concepts.items():
        yield _claim(origin, "concept", name, _substance(concept), concept, ("concepts", name))
    for name, term in layer.terms.items():
        yield _claim(origin, "term", name, _substance(term), term, ("terms", name))


def _fields(origin: Origin, kinds: tuple[FactKind, ...], entry: Stated, path: Path, *about: str) -> Iterator[Claim]:
    for kind in kinds:
        value = getattr(entry, kind)
        # Only an author can say that a column is not sensitive.
        if value or (value is False and origin == "author"):
            yield _claim(origin, kind, subject(*about), value, entry, (*path, kind), *about)


def _claim(
    origin: Origin,
    kind: FactKind,
    name: str,
    value: object,
    entry: Stated,
    path: Path,
    entity: str | None = None,
    attribute: str | None = None,
) -> Claim:
    usual = DEFAULTS[origin]
    method, state = entry.inference_method or usual.inference_method, entry.validation_state or usual.validation_state
    return Claim(kind, name, value, origin, Signal(method, state, entry.model), entity, attribute, path, entry)


def _substance(entry: Stated) -> object:
    return entry.model_dump(mode="json", exclude=_SIGNAL_KEYS, exclude_defaults=True)
