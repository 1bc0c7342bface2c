"""An ontology's facts. Their signals are kept apart from them, so that confirming a fact moves no digest."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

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
        pairs = ", ".join(f"{column} = {to}" for column, to in sorted(self.columns.items()))
        return f"{self.source} -> {self.target} ({pairs})"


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


def fact_id(kind: str, name: str) -> str:
    """How an entity, a join or a metric is named where the three are listed together."""
    return f"{kind} {name}"
