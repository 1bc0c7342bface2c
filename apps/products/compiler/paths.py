"""Finds the ways from one entity to another."""

import heapq
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, count

from apps.core.refusal import Refusal
from apps.ontology.facts import Facts

MAX_CANDIDATES = 12
MAX_SEARCH = 20_000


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

    def __str__(self) -> str:
        return f"{self.source} -> {self.target} ({'N:1' if self.to_one else '1:N'}, by {self.role})"


Path = tuple[Hop, ...]
Steps = tuple[str, ...]


def first_fan(path: Path) -> int | None:
    """Where the path first goes from one row to many."""
    return next((index for index, hop in enumerate(path) if not hop.to_one), None)


class Graph:
    def __init__(self, facts: Facts) -> None:
        self._hops: dict[str, list[Hop]] = {name: [] for name in facts.entities}
        for name, join in sorted(facts.joins.items()):
            pairs = tuple(sorted(join.columns.items()))
            back = tuple((to, column) for column, to in pairs)
            self._hops[join.source].append(Hop(name, join.role, join.source, join.target, True, pairs))
            self._hops[join.target].append(Hop(name, join.role, join.target, join.source, False, back))
        self.step_names = {*facts.entities, *(join.role for join in facts.joins.values())}
        self.candidates = lru_cache(maxsize=4096)(self._candidates)

    def connected_to(self, entity: str) -> set[str]:
        return set(self._fans_to(entity))

    def spelling(self, root: str, path: Path) -> Steps | None:
        """The fewest steps that name this path and no other."""
        names = [*(hop.role for hop in path), *(hop.target for hop in path[:-1])]
        tries = [*combinations(names, 1), *combinations(names, 2), tuple(names[: len(path)]), tuple(names)]
        return next((steps for steps in tries if self.candidates(root, path[-1].target, steps) == [path]), None)

    def _candidates(self, root: str, target: str, steps: Steps) -> list[Path]:
        """The paths with the fewest 1:N hops; and where steps are named, the shortest of those that take them all."""
        if root == target and not steps:
            return [()]
        found: list[Path] = []
        best = None
        for fans, length, path, arrived in self._walk(root, target, steps):
            rank = (fans, length if steps else 0)
            if best is not None and (rank > best or len(found) == MAX_CANDIDATES):
                break
            if arrived:
                best = rank
                found.append(path)
        return found

    def _walk(self, root: str, target: str, steps: Steps) -> Iterator[tuple[int, int, Path, bool]]:
        """Partial paths, in order of the fewest 1:N hops that each could end with, then of length."""
        ahead, order = self._fans_to(target), count()
        queue: list[tuple[int, int, int, int, Path, Steps]] = []
        if root in ahead:
            queue.append((ahead[root], 0, next(order), 0, (), _without(steps, root)))
        for _ in range(MAX_SEARCH):
            if not queue:
                return
            bound, length, _, fans, path, unmet = heapq.heappop(queue)
            here = path[-1].target if path else root
            arrived = here == target and not unmet
            yield bound, length, path, arrived
            visited = {root, *(hop.target for hop in path)}
            for hop in [] if arrived else self._hops[here]:
                # An entity is entered a second time only by a role that the request names.
                if hop.target not in visited or hop.role in unmet:
                    taken, left = fans + (not hop.to_one), _without(_without(unmet, hop.role), hop.target)
                    heapq.heappush(
                        queue, (taken + ahead[hop.target], length + 1, next(order), taken, (*path, hop), left)
                    )
        message = f"Too many paths lead from {root} to {target} to search. Name one with {target}@ROLE.ATTRIBUTE."
        raise Refusal("ambiguous_path", message)

    def _fans_to(self, target: str) -> dict[str, int]:
        """From each entity that reaches the target, the fewest 1:N hops on the way."""
        fans, queue = {target: 0}, deque([target])
        while queue:
            for back in self._hops[here := queue.popleft()]:
                # Walked towards the target, a hop that is to-one from here is a 1:N.
                total = fans[here] + back.to_one
                if total < fans.get(back.target, total + 1):
                    fans[back.target] = total
                    queue.append(back.target)
        return fans


def _without(steps: Steps, name: str) -> Steps:
    if name not in steps:
        return steps
    index = steps.index(name)
    return steps[:index] + steps[index + 1 :]
