"""An ontology's facts. Their signals are kept apart from them, so that confirming a fact moves no digest."""

from collections.abc import Iterable, Iterator, Mapping

from pydantic import BaseModel, ConfigDict

from apps.core.refusal import unknown
from apps.evidence.verifier import Json
from apps.ontology.filters import RowFilter
from apps.warehouse.catalogue import Shape


class Fact(BaseModel):
    model_config = ConfigDict(frozen=True)


class Named(Fact):
    label: str = ""
    description: str = ""
    synonyms: list[str] = []


class Attribute(Named):
    shape: Shape
    # What each stored value means.
    codes: dict[str, str] = {}
    sensitive: bool = False


class Entity(Named):
    namespace: str
    table: str
    attributes: dict[str, Attribute]
    key: list[str] = []
    # The sets of attributes that the warehouse itself keeps unique.
    unique: list[list[str]] = []
    # False where it can show rows that another table holds, as a view can.
    self_contained: bool = True

    def enforces_unique(self, attributes: Iterable[str]) -> bool:
        return any(map(set(attributes).issuperset, self.unique))


class Join(Fact):
    """Many `source` rows to one `target` row."""

    source: str
    target: str
    columns: dict[str, str]
    role: str

    @property
    def name(self) -> str:
        return join_name(self.source, self.target, self.columns)


class Metric(Named):
    """An aggregate over one entity's rows or, with no entity, a formula over other metrics."""

    entity: str | None = None
    expr: str
    filters: list[RowFilter] = []
    # The attributes that an aggregate reads, or the metrics that a formula does.
    reads: list[str] = []


class Topic(Named):
    """A concept or a term."""

    # Entities, metrics, and attributes as `entity.attribute`.
    about: list[str] = []


class Facts(Fact):
    engine: str
    entities: dict[str, Entity] = {}
    joins: dict[str, Join] = {}
    metrics: dict[str, Metric] = {}
    concepts: dict[str, Topic] = {}
    terms: dict[str, Topic] = {}

    def ids(self) -> list[str]:
        kinds = {"entity": self.entities.keys(), "join": self.joins.keys(), "metric": self.metrics.keys()}
        return [fact_id(kind, name) for kind, names in kinds.items() for name in names]

    def content(self) -> Json:
        return self.model_dump(mode="json", exclude_defaults=True)

    def attribute_names(self) -> Iterator[str]:
        return (f"{name}.{column}" for name, entity in self.entities.items() for column in entity.attributes)

    def member_names(self) -> list[str]:
        return [*self.entities, *self.metrics, *self.attribute_names()]

    def has_member(self, name: str) -> bool:
        return name in self.entities or name in self.metrics or any(self._readings(name, "."))

    def locate(self, spelling: str) -> tuple[str, str]:
        """The entity and the attribute in `entity@step.attribute:grain`."""
        for untimed in (spelling, spelling.rpartition(":")[0]):
            if found := max(self._readings(untimed, ".@"), key=lambda pair: len("".join(pair)), default=None):
                return found
        raise unknown("attribute", spelling, self.attribute_names(), code="unknown_member")

    def made_of(self, metrics: Iterable[str]) -> set[str]:
        """These metrics, and those beneath the formulas among them."""
        found, waiting = set[str](), list(metrics)
        while waiting:
            if (name := waiting.pop()) in self.metrics and name not in found:
                found.add(name)
                waiting += [] if self.metrics[name].entity else self.metrics[name].reads
        return found

    def _readings(self, spelling: str, marks: str) -> Iterator[tuple[str, str]]:
        """Names may hold dots, so a spelling can be cut in several places."""
        dots = [index for index, letter in enumerate(spelling) if letter == "."]
        for end, mark in enumerate(spelling):
            if mark in marks and (entity := self.entities.get(spelling[:end])):
                starts = [end] if mark == "." else [dot for dot in dots if dot > end]
                yield from (
                    (spelling[:end], spelling[dot + 1 :]) for dot in starts if spelling[dot + 1 :] in entity.attributes
                )


def fact_id(kind: str, name: str) -> str:
    """How a fact is named where several kinds are listed together."""
    return f"{kind} {name}"


def join_name(source: str, target: str, columns: Mapping[str, str]) -> str:
    pairs = ", ".join(f"{column} = {to}" for column, to in sorted(columns.items()))
    return f"{source} -> {target} ({pairs})"
