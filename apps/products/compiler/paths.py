"""Finds the ways from one entity to another."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count

from apps.core.refusal import Refusal, unknown
from apps.ontology.facts import Facts

MAX_CANDIDATES = 12
MAX_SEARCH = 2000
MAX_STEPS = 16

# A path costs 1 a hop, and this much more for a 1:N: any number of to-one hops is cheaper than one of those.
_FAN = 10_000


@dataclass(frozen=True, eq=False)
class Hop:
    """A join, walked in one direction."""

    join: str
    role: str
    source: str
    target: str
    to_one: bool
    # Each column at this end, with its partner at the other.
    columns: tuple[tuple[str, str], ...]

    @property
    def cost(self) -> int:
        return 1 if self.to_one else 1 + _FAN

    def __str__(self) -> str:
        return f"{self.source} -> {self.target} ({'N:1' if self.to_one else '1:N'}, by {self.role})"


Path = tuple[Hop, ...]
Steps = tuple[str, ...]
# Where a search keeps to to-one hops, the entities that those lead to.
Above = frozenset[str] | None


def first_fan(path: Path) -> int | None:
    """Where the path first goes from one row to many."""
    return next((index for index, hop in enumerate(path) if not hop.to_one), None)


class Graph:
    def __init__(self, facts: Facts) -> None:
        self._leaving: dict[str, list[Hop]] = {name: [] for name in facts.entities}
        self._entering: dict[str, list[Hop]] = {name: [] for name in facts.entities}
        # The hops that would take each step that a request can name.
        self._taking: dict[str, list[Hop]] = {name: [] for name in facts.entities}
        for name, join in sorted(facts.joins.items()):
            pairs = tuple(sorted(join.columns.items()))
            back = tuple((to, column) for column, to in pairs)
            for hop in (
                Hop(name, join.role, join.source, join.target, True, pairs),
                Hop(name, join.role, join.target, join.source, False, back),
            ):
                self._leaving[hop.source].append(hop)
                self._entering[hop.target].append(hop)
                self._taking[hop.target].append(hop)
                self._taking.setdefault(hop.role, []).append(hop)
        self.above = cache(self._above)
        self.candidates = lru_cache(maxsize=4096)(self._candidates)
        self._costs_through = lru_cache(maxsize=4096)(self._through)

    def connected_to(self, entity: str) -> set[str]:
        return set(self._costs({entity: 0}))

    def _above(self, entity: str) -> frozenset[str]:
        """The entity, and each that a to-one path leads to."""
        return frozenset(self._costs({entity: 0}, lambda hop: not hop.to_one))

    def first_fans(self, root: str) -> dict[str, Hop]:
        """For each entity that only a 1:N hop leads to, the first such hop on a cheapest way there."""
        fans: dict[str, Hop | None] = {}
        order = count()
        queue: list[tuple[int, int, str, Hop | None]] = [(0, next(order), root, None)]
        while queue:
            cost, _, here, fan = heapq.heappop(queue)
            if here not in fans:
                fans[here] = fan
                for hop in (hop for hop in self._leaving[here] if hop.target not in fans):
                    heapq.heappush(
                        queue, (cost + hop.cost, next(order), hop.target, fan or (None if hop.to_one else hop))
                    )
        return {entity: fan for entity, fan in fans.items() if fan}

    def leaving(self, entity: str) -> list[Hop]:
        return self._leaving[entity]

    def require_steps(self, steps: Steps) -> None:
        for step in steps:
            if step not in self._taking:
                raise unknown("role or entity in this product", step, self._taking, code="unknown_member")
        if len(steps) > MAX_STEPS:
            raise Refusal("unknown_member", f"A path takes at most {MAX_STEPS} named steps. Name fewer.")

    def spelling(self, root: str, path: Path) -> Steps | None:
        """Steps that name this path and no other, none of which can be left out."""

        def singles_out(steps: Steps) -> bool:
            with suppress(Refusal):
                return self.candidates(root, path[-1].target, steps) == [path]
            return False

        roles_and_entities = (*(hop.role for hop in path), *(hop.target for hop in path[:-1]))
        steps = tuple(name for name in roles_and_entities if "@" not in name)
        if single := next((name for name in steps if singles_out((name,))), None):
            return (single,)
        if not singles_out(steps):
            return None
        for index in reversed(range(len(steps))):
            if singles_out(fewer := steps[:index] + steps[index + 1 :]):
                steps = fewer
        return steps if len(steps) <= MAX_STEPS else None

    def _candidates(self, root: str, target: str, steps: Steps) -> list[Path]:
        """The paths with the fewest 1:N hops; and where steps are named, the shortest of those that take them all."""
        # To-one paths come first, and a search among them alone has far less to look at.
        above = self.above(root)
        return (target in above and self._search(root, target, steps, above)) or self._search(root, target, steps, None)

    def _search(self, root: str, target: str, steps: Steps, above: Above) -> list[Path]:
        found: list[Path] = []
        dearest = 0
        for least, path, arrived in self._walk(root, target, steps, above):
            if found and (least > dearest or len(found) == MAX_CANDIDATES):
                break
            if arrived:
                found.append(path)
                dearest = least if steps else least // _FAN * _FAN + _FAN - 1
        return found

    def _walk(self, root: str, target: str, steps: Steps, above: Above) -> Iterator[tuple[int, Path, bool]]:
        """A*: partial paths, in order of the least that each could cost, and the longest first among equals."""
        order = count()
        queue: list[tuple[int, int, int, Path, Steps]] = [(0, 0, next(order), (), _without(steps, root))]
        for _ in range(MAX_SEARCH):
            if not queue:
                return
            least, _, _, path, unmet = heapq.heappop(queue)
            arrived = (path[-1].target if path else root) == target and not unmet
            yield least, path, arrived
            if not arrived:
                spent = sum(hop.cost for hop in path)
                for hop, ahead, left in self._onward(root, target, path, unmet, above):
                    heapq.heappush(queue, (spent + hop.cost + ahead, -len(path), next(order), (*path, hop), left))
        message = f"Too many paths lead from {root} to {target} to search. Name the role of each join on the way."
        raise Refusal("ambiguous_path", message)

    def _onward(
        self, root: str, target: str, path: Path, unmet: Steps, above: Above
    ) -> Iterator[tuple[Hop, int, Steps]]:
        """Each next hop that may still lead there, with the least that the rest could cost and the steps left."""
        visited = {root, *(hop.target for hop in path)}

        def is_open(hop: Hop) -> bool:
            if above and not (hop.to_one and hop.source in above):
                return False
            # An entity is entered a second time only by a role that the request names.
            return hop.target not in visited or hop.role in unmet

        # Costed afresh, without the entities behind: a dense graph is full of dead ends that lead back through them.
        direct = self._costs({target: 0}, is_open)
        for hop in filter(is_open, self._leaving[path[-1].target if path else root]):
            if hop.target in direct:
                left = _without(_without(unmet, hop.role), hop.target)
                detours = (self._costs_through(step, target).get(hop.target, 0) for step in left)
                yield hop, max([direct[hop.target], *detours]), left

    def _through(self, step: str, target: str) -> dict[str, int]:
        """From each entity, the least that it costs to take the step and then reach the target."""
        after = self._costs({target: 0})
        starts: dict[str, int] = {}
        for hop in self._taking[step]:
            cost = hop.cost + after.get(hop.target, 0)
            starts[hop.source] = min(cost, starts.get(hop.source, cost))
        return self._costs(starts)

    def _costs(self, ends: dict[str, int], is_open: Callable[[Hop], bool] = lambda _: True) -> dict[str, int]:
        """From each entity that reaches one of the ends, the least that it costs, that end's own cost included."""
        costs: dict[str, int] = {}
        queue = sorted((cost, entity) for entity, cost in ends.items())
        while queue:
            cost, here = heapq.heappop(queue)
            if here not in costs:
                costs[here] = cost
                for hop in self._entering[here]:
                    if hop.source not in costs and is_open(hop):
                        heapq.heappush(queue, (cost + hop.cost, hop.source))
        return costs


def _without(steps: Steps, name: str) -> Steps:
    if name not in steps:
        return steps
    index = steps.index(name)
    return steps[:index] + steps[index + 1 :]
