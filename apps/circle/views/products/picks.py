"""What the editor has picked so far, and how it brings in the entities that a pick needs."""

import heapq
from collections.abc import Iterable
from functools import cached_property

from pydantic import BaseModel

from apps.core.inputs import Name
from apps.ontology.definition import Identifier
from apps.ontology.facts import Facts
from apps.products.compiler.blueprint import Manifest
from apps.products.compiler.paths import Graph
from apps.products.content import entities_read


class Picks(BaseModel):
    """It travels in one field of the form, so a page has controls for the attributes of one entity only."""

    metrics: list[Identifier] = []
    entities: dict[Identifier, list[Identifier]] = {}
    composed_of: list[Name] = []
    opened: Identifier | None = None


class Picker:
    def __init__(self, picks: Picks, facts: Facts, products: dict[str, Manifest]) -> None:
        """`products` are those that it is, or could be, composed of."""
        self.picks, self.facts, self.products = picks, facts, products

    def act(self, action: str, name: str) -> str:
        """Returns what to tell the person."""
        picks, before = self.picks, {*self.picks.entities, *([name] if action == "add_entities" else ())}
        match action:
            case "add_metrics" if name in self.facts.metrics.keys() - picks.metrics:
                picks.metrics.append(name)
                self._bring(sorted(entities_read(self.facts, name) - self.listed()))
            case "add_entities" if name in self.facts.entities:
                self._bring([name])
                picks.opened = name
            case "add_composed_of" if name in self.products.keys() - picks.composed_of:
                picks.composed_of.append(name)
                self._bring([])
            case "bridge_entities":
                self._bring([])
            case "remove_metrics" if name in picks.metrics:
                picks.metrics.remove(name)
            case "remove_composed_of" if name in picks.composed_of:
                picks.composed_of.remove(name)
            case "remove_entities":
                picks.entities.pop(name, None)
            case _:
                self._arrange(action, name)
        brought = ", ".join(each for each in picks.entities if each not in before)
        if action.startswith("remove"):
            return f"Removed {name}."
        return f"Added {name}, and {brought} to go with it." if name and brought else f"Added {name or brought}."

    def listed(self) -> set[str]:
        """Its own entities, and those of its members."""
        members = (self.products[name] for name in self.picks.composed_of if name in self.products)
        return set(self.picks.entities).union(*(member.entities for member in members))

    def needed_by(self) -> dict[str, list[str]]:
        """By entity, the picked metrics that read it."""
        needs: dict[str, list[str]] = {}
        for metric in self.picks.metrics:
            for entity in entities_read(self.facts, metric):
                needs.setdefault(entity, []).append(metric)
        return needs

    def gaps(self) -> tuple[list[str], list[str]]:
        """The entities that would connect the listed ones, and the listed ones that no join leads to."""
        listed = self.listed() & self.facts.entities.keys()
        order = (*self.needed_by(), *self.picks.entities, *sorted(listed))
        bridges: list[str] = []
        # From a metric's entity, so that the way found is one that the metric can be grouped along.
        joined = {next(name for name in order if name in listed)} if listed else set()
        while way := self._way_out(joined, listed):
            joined.update(way)
            bridges += [name for name in way if name not in listed]
        return bridges, sorted(listed - joined)

    def neighbours(self) -> set[str]:
        return {hop.target for name in self.listed() & self.facts.entities.keys() for hop in self._graph.leaving(name)}

    def _arrange(self, action: str, name: str) -> None:
        picks = self.picks
        if action == "open":
            picks.opened = None if picks.opened == name else name
        elif action == "show_none" and name in picks.entities:
            picks.entities[name] = []
        elif action == "show_plain" and name in picks.entities.keys() & self.facts.entities.keys():
            shown, attributes = picks.entities[name], self.facts.entities[name].attributes
            picks.entities[name] = [each for each in attributes if each in shown or not attributes[each].sensitive]

    def _bring(self, names: Iterable[str]) -> None:
        for name in names:
            self.picks.entities.setdefault(name, [])
        self.picks.entities |= {name: [] for name in self.gaps()[0]}

    def _way_out(self, joined: set[str], listed: set[str]) -> list[str]:
        """The way to a listed entity not yet joined: a direct join if there is one, else by the fewest 1:N hops."""
        if beside := {hop.target for name in joined for hop in self._graph.leaving(name)} & listed - joined:
            return sorted(beside)
        queue: list[tuple[int, str, list[str]]] = [(0, name, []) for name in sorted(joined)]
        seen = set()
        while queue and listed - joined:
            cost, here, way = heapq.heappop(queue)
            if way and here in listed:
                return way
            if here not in seen:
                seen.add(here)
                for hop in self._graph.leaving(here):
                    if hop.target not in joined:
                        heapq.heappush(queue, (cost + hop.cost, hop.target, [*way, hop.target]))
        return []

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self.facts)
