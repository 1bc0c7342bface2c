"""A product, loaded: its manifest and the facts that it reads, parsed once so that a request is only look-ups."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from pydantic import BaseModel

from apps.core.refusal import Refusal, shown, unknown
from apps.ontology.expressions import compile_expression
from apps.ontology.facts import Facts
from apps.products.compiler.paths import MAX_STEPS, Graph, Steps
from apps.warehouse.catalogue import MOMENTS, Shape
from apps.warehouse.dialect import Dialect, Grain

GRAINS: dict[str, Grain] = {grain: grain for grain in get_args(Grain)}


class Manifest(BaseModel):
    ontology: str
    description: str = ""
    entities: dict[str, list[str]]
    metrics: list[str] = []
    time_zone: str = "UTC"
    overlapping_groups: Literal["refuse", "allow"] = "refuse"


@dataclass(frozen=True, slots=True)
class Member:
    """An attribute, as a request names it."""

    entity: str
    attribute: str
    stored: Shape
    steps: Steps = ()
    grain: Grain | None = None

    def __str__(self) -> str:
        return f"{'@'.join((self.entity, *self.steps))}.{self.attribute}{f':{self.grain}' if self.grain else ''}"

    @property
    def shape(self) -> Shape:
        return Shape("date") if self.grain else self.stored


class Blueprint:
    def __init__(self, manifest: Manifest, facts: Facts, dialect: Dialect) -> None:
        self.manifest, self.facts, self.dialect = manifest, facts, dialect
        self.graph = Graph(facts)
        self.tables = {name: dialect.quote(each.namespace, each.table) for name, each in facts.entities.items()}
        self.expressions = {
            name: compile_expression(metric.expr, metric.entity, facts.entities[metric.entity], dialect)
            for name, metric in facts.metrics.items()
        }
        self.members = {
            f"{entity}.{name}": Member(entity, name, facts.entities[entity].attributes[name].shape)
            for entity, names in manifest.entities.items()
            for name in names
        }

    def member(self, spelling: str) -> Member:
        """Reads `entity@step.attribute:grain`. Names may hold any of those marks, so whole names are tried first."""
        if found := self._untimed(spelling):
            return found
        name, _, grain = spelling.rpartition(":")
        if not (found := self._untimed(name)):
            raise unknown("attribute in this product", name or spelling, self.members, code="unknown_member")
        if found.stored.type not in MOMENTS:
            message = f"{name} is of type {found.stored.type}, not a time, so it takes no :{grain}. Ask for {name}."
            raise Refusal("unknown_member", message, suggestions=[name])
        if grain not in GRAINS:
            message = f"There is no time grain {shown(grain)}. Use one of {', '.join(GRAINS)}."
            raise Refusal("unknown_member", message, suggestions=[f"{name}:{each}" for each in GRAINS])
        return replace(found, grain=GRAINS[grain])

    def _untimed(self, spelling: str) -> Member | None:
        if spelling in self.members or "@" not in spelling:
            return self.members.get(spelling)
        fitting = (
            member
            for member in self.members.values()
            if spelling.startswith(f"{member.entity}@") and spelling.endswith(f".{member.attribute}")
        )
        if not (found := max(fitting, key=lambda member: len(member.entity) + len(member.attribute), default=None)):
            return None
        steps = tuple(spelling[len(found.entity) + 1 : -len(found.attribute) - 1].split("@"))
        for step in steps:
            if step not in self.graph.step_names:
                raise unknown("role or entity in this product", step, self.graph.step_names, code="unknown_member")
        if len(steps) > MAX_STEPS:
            raise Refusal("unknown_member", f"A path takes at most {MAX_STEPS} named steps. Name fewer.")
        return replace(found, steps=steps)
