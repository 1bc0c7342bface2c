"""Picks the one path to a member, or refuses with what to ask instead."""

from dataclasses import dataclass, replace

from apps.core.refusal import Refusal
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.members import Member
from apps.products.compiler.paths import Path, first_fan


@dataclass(frozen=True, slots=True)
class Router:
    blueprint: Blueprint
    # The metrics of the request, by each entity that they are aggregated over.
    roots: dict[str, list[str]]

    def route(self, root: str, member: Member, *, grouping: bool) -> Path:
        paths = self.blueprint.graph.candidates(root, member.entity, member.steps)
        if not paths:
            plain = replace(member, steps=())
            message = f"No path from {root} leads to {member}. Ask for {plain} to be offered the paths that do."
            raise Refusal("unknown_member", message, suggestions=[str(plain)])
        if grouping and not self._may_group(paths[0]):
            raise self._grain_conflict(root, member, paths[0])
        if len(paths) > 1:
            raise self._ambiguity(root, member, paths, grouping)
        return paths[0]

    def _may_group(self, path: Path) -> bool:
        return first_fan(path) is None or self.blueprint.manifest.overlapping_groups == "allow"

    def _serves(self, root: str, member: Member, grouping: bool) -> bool:
        paths = self.blueprint.graph.candidates(root, member.entity, member.steps)
        return len(paths) == 1 and (not grouping or self._may_group(paths[0]))

    def _grain_conflict(self, root: str, member: Member, path: Path) -> Refusal:
        roots = {name: self.blueprint.roots_of(name) for name in sorted(self.blueprint.metrics)}
        safe = [name for name in roots if all(self._serves(each, member, grouping=True) for each in roots[name])]
        message = (
            f"{', '.join(self.roots[root])} cannot be grouped by {member}: the hop {path[first_fan(path) or 0]} would "
            f"count one {root} in several groups. Filter by {member} instead of grouping by it"
            + (f", or ask for a metric that can be grouped so: {', '.join(safe[:10])}." if safe else ".")
        )
        return Refusal("grain_conflict", message, suggestions=safe[:10])

    def _ambiguity(self, root: str, member: Member, paths: list[Path], grouping: bool) -> Refusal:
        offers = {}
        for path in paths:
            named = replace(member, steps=self.blueprint.graph.spelling(root, path) or ())
            if all(self._serves(each, named, grouping) for each in self.roots):
                offers[str(named)] = " -> ".join([root, *(f"{hop.target} (by {hop.role})" for hop in path)])
        fix = "; ".join(f"{name} for {route}" for name, route in offers.items()) or "each metric in its own request"
        message = f"Several paths lead from {root} to {member}, and they can give different numbers. Ask for {fix}."
        return Refusal("ambiguous_path", message, suggestions=offers)
