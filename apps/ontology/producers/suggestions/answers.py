"""What a model may answer, and how much of that is kept. Nothing in an answer is trusted."""

from collections.abc import Callable, Collection
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, WrapValidator

from apps.core.refusal import Refusal, shown
from apps.ontology.definition import (
    Layer,
    Proposal,
    StatedAttribute,
    StatedEntity,
    StatedJoin,
    StatedMetric,
    StatedTopic,
)
from apps.ontology.facts import Facts, Join, Named
from apps.ontology.producers.suggestions.briefing import BATCH_ATTRIBUTES, MAX_CODES, Batch, Codes, missing_words

# No control character, and none that hides text or turns it round.
_VISIBLE = r"^[^\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]*$"
Exact = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=_VISIBLE)]
Short = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100, pattern=_VISIBLE)]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500, pattern=_VISIBLE)]


def _all_required(schema: dict[str, Any]) -> None:
    """A server that enforces the schema limits its optional fields. One that does not may leave any out."""
    schema["required"] = list(schema["properties"])
    for field in schema["properties"].values():
        for keyword in ("default", "pattern", "title"):
            field.pop(keyword, None)
            field.get("items", {}).pop(keyword, None)


class Part(BaseModel):
    model_config = ConfigDict(json_schema_extra=_all_required)


class Words(Part):
    label: Short = ""
    description: Sentence = ""
    synonyms: list[Short] = Field([], max_length=8)

    def filling(self, fields: Collection[str] = tuple(Named.model_fields)) -> dict[str, Any]:
        words = {"label": self.label, "description": self.description, "synonyms": list(filter(None, self.synonyms))}
        return {field: value for field, value in words.items() if value and field in fields}


class OfEntity(Words):
    entity: Exact
    key: list[Exact] = Field([], max_length=8)


class Meaning(Part):
    value: Exact
    meaning: Short


class OfAttribute(Words):
    entity: Exact
    attribute: Exact
    codes: list[Meaning] = Field([], max_length=MAX_CODES)


class Pair(Part):
    source: Exact
    target: Exact


class NewJoin(Part):
    source: Exact
    target: Exact
    columns: list[Pair] = Field(min_length=1, max_length=8)


class NewMetric(Words):
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")
    entity: Exact
    expr: Sentence = Field(min_length=1)


class NewTerm(Words):
    name: Short = Field(min_length=1)
    about: list[Exact] = Field([], max_length=10)


def _or_fault(value: object, validate: Callable[[object], object]) -> object:
    """So that one malformed entry does not lose the rest."""
    try:
        return validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'it'} is malformed ({first['type'].replace('_', ' ')})"


Entry = TypeVar("Entry")
# An entry that is malformed is replaced by a string that says how.
Entries = Annotated[list[Annotated[Entry, WrapValidator(_or_fault)]], Field(max_length=2 * BATCH_ATTRIBUTES)]


class Answer(Part):
    entities: Entries[OfEntity] = []
    attributes: Entries[OfAttribute] = []
    joins: Entries[NewJoin] = []
    metrics: Entries[NewMetric] = []
    terms: Entries[NewTerm] = []


class Gathering:
    """Keeps, of each answer, what the ontology lacks and what that question was about."""

    def __init__(self, facts: Facts, model: str) -> None:
        self.skipped: list[str] = []
        self._facts, self._model = facts, model
        self._entities: dict[str, dict[str, Any]] = {}
        self._joins: dict[str, StatedJoin] = {}
        self._metrics: dict[str, StatedMetric] = {}
        self._terms: dict[str, StatedTopic] = {}
        self._batch: Batch = {}
        self._codes: Codes = {}

    def add(self, answer: Answer, batch: Batch, codes: Codes) -> None:
        self._batch, self._codes = batch, codes
        kinds: list[tuple[str, list[Any], Callable[[Any], None]]] = [
            ("An entity", answer.entities, self._entity),
            ("An attribute", answer.attributes, self._attribute),
            ("A join", answer.joins, self._join),
            ("A metric", answer.metrics, self._metric),
            ("A term", answer.terms, self._term),
        ]
        for what, entries, keep in kinds:
            for entry in entries:
                try:
                    if isinstance(entry, str):
                        raise _unfit(entry)
                    keep(entry)
                except Refusal as refusal:
                    self.skipped.append(f"{what} in the answer about {', '.join(batch)}: {refusal.message}.")

    def proposal(self) -> Proposal:
        entities = {name: StatedEntity(model=self._model, **stated) for name, stated in self._entities.items()}
        layer = Layer(entities=entities, joins=list(self._joins.values()), metrics=self._metrics, terms=self._terms)
        return Proposal(layer, self.skipped)

    def _entity(self, entry: OfEntity) -> None:
        entity = self._facts.entities[_among(entry.entity, self._batch)]
        stated = entry.filling(missing_words(entity))
        if entry.key and not entity.key:
            stated["key"] = [_among(each, entity.attributes) for each in dict.fromkeys(entry.key)]
        if stated:
            self._entities[entry.entity] = stated | self._entities.get(entry.entity, {})

    def _attribute(self, entry: OfAttribute) -> None:
        name = _among(entry.attribute, self._batch[_among(entry.entity, self._batch)])
        attribute = self._facts.entities[entry.entity].attributes[name]
        stated = entry.filling(missing_words(attribute))
        # A value that the model was not shown is one that it made up.
        unexplained = [value for value in self._codes.get((entry.entity, name), ()) if not attribute.codes.get(value)]
        if codes := {each.value: each.meaning for each in entry.codes if each.meaning and each.value in unexplained}:
            stated["codes"] = codes
        if stated:
            attributes = self._entities.setdefault(entry.entity, {}).setdefault("attributes", {})
            attributes[name] = StatedAttribute(model=self._model, **stated)

    def _join(self, entry: NewJoin) -> None:
        source = self._facts.entities[_among(entry.source, self._batch)]
        target = self._facts.entities[_among(entry.target, self._facts.entities)]
        columns = {_among(p.source, source.attributes): _among(p.target, target.attributes) for p in entry.columns}
        name = Join(source=entry.source, target=entry.target, columns=columns, role="").name
        if name not in self._facts.joins:
            stated = {"from": entry.source, "to": entry.target, "columns": columns, "model": self._model}
            self._joins[name] = StatedJoin.model_validate(stated)

    def _metric(self, entry: NewMetric) -> None:
        entity = _among(entry.entity, self._batch)
        if taken := self._facts.metrics.get(entry.name) or self._metrics.get(entry.name):
            if taken.entity != entity:
                raise _unfit(f"another metric is named {entry.name}")
        elif not any((each.entity, each.expr) == (entity, entry.expr) for each in self._facts.metrics.values()):
            self._metrics[entry.name] = StatedMetric(
                model=self._model, entity=entity, expr=entry.expr, **entry.filling()
            )

    def _term(self, entry: NewTerm) -> None:
        if entry.name not in self._facts.terms:
            self._terms.setdefault(entry.name, StatedTopic(model=self._model, about=entry.about, **entry.filling()))


def _among(name: str, known: Collection[str]) -> str:
    if name not in known:
        raise _unfit(f"the model was not asked about {shown(name)}")
    return name


def _unfit(why: str) -> Refusal:
    return Refusal("unfit_suggestion", why)
