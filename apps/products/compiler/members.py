"""Reads `entity@step.attribute:grain`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import get_args

from apps.core.refusal import Refusal, shown
from apps.products.compiler.paths import Graph, Steps
from apps.warehouse.catalogue import MOMENTS, Shape
from apps.warehouse.dialect import Grain

# From finest to coarsest.
GRAINS: dict[str, Grain] = {grain: grain for grain in get_args(Grain)}


@dataclass(frozen=True, slots=True)
class Member:
    """An attribute, as a request names it. With no entity, it is a metric that a filter tests."""

    entity: str
    attribute: str
    stored: Shape
    steps: Steps = ()
    grain: Grain | None = None

    def __str__(self) -> str:
        if not self.entity:
            return self.attribute
        return f"{'@'.join((self.entity, *self.steps))}.{self.attribute}{f':{self.grain}' if self.grain else ''}"

    @property
    def shape(self) -> Shape:
        return Shape("date") if self.grain else self.stored


def read_member(spelling: str, members: Mapping[str, Member], graph: Graph) -> Member | None:
    """Names may hold any of the marks, so whole names are tried first."""
    if found := _untimed(spelling, members, graph):
        return found
    name, _, grain = spelling.rpartition(":")
    if not (found := _untimed(name, members, graph)):
        return None
    if found.stored.type not in MOMENTS:
        message = f"{name} is of type {found.stored.type}, not a time, so it takes no :{grain}. Ask for {name}."
        raise Refusal("unknown_member", message, suggestions=[name])
    if grain not in GRAINS:
        message = f"There is no time grain {shown(grain)}. Use one of {', '.join(GRAINS)}."
        raise Refusal("unknown_member", message, suggestions=[f"{name}:{each}" for each in GRAINS])
    return replace(found, grain=GRAINS[grain])


def _untimed(spelling: str, members: Mapping[str, Member], graph: Graph) -> Member | None:
    if spelling in members or "@" not in spelling:
        return members.get(spelling)
    fitting = (
        member
        for member in members.values()
        if spelling.startswith(f"{member.entity}@") and spelling.endswith(f".{member.attribute}")
    )
    if not (found := max(fitting, key=lambda member: len(member.entity) + len(member.attribute), default=None)):
        return None
    steps = tuple(spelling[len(found.entity) + 1 : -len(found.attribute) - 1].split("@"))
    graph.require_steps(steps)
    return replace(found, steps=steps)
