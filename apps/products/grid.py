"""The grain grid: whether each metric can be grouped by each entity's attributes, and if not, which hop prevents it."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.paths import Steps, first_fan


@dataclass(frozen=True)
class Cell:
    entity: str
    # What a dimension must name to take this path, where there are several. None if nothing singles it out.
    steps: Steps | None
    verdict: Literal["safe", "overlapping", "rejected"]
    # The 1:N hop that makes it overlap or be rejected. A formula is also rejected if its parts share no spelling.
    hop: str | None = None

    @property
    def spelling(self) -> str:
        return "@".join((self.entity, *(self.steps or ())))


def grain_grid(blueprint: Blueprint) -> dict[str, list[Cell]]:
    """By metric, a cell for each path to each entity that shows an attribute."""
    shown = sorted(name for name, attributes in blueprint.manifest.entities.items() if attributes)

    @cache
    def row(*roots: str) -> list[Cell]:
        # Where every way crosses a 1:N hop and none may, there is nothing to tell apart.
        refuses = blueprint.manifest.overlapping_groups == "refuse"
        fans = {
            entity: str(hop) for root in roots if refuses for entity, hop in blueprint.graph.first_fans(root).items()
        }
        cells = []
        for target in shown:
            if target in fans:
                cells.append(Cell(target, (), "rejected", fans[target]))
            else:
                cells += [_cell(blueprint, roots, target, steps) for steps in _ways(blueprint, roots, target)]
        return cells

    return {name: row(*blueprint.roots_of(name)) for name in sorted(blueprint.metrics)}


def _ways(blueprint: Blueprint, roots: tuple[str, ...], target: str) -> list[Steps | None]:
    graph = blueprint.graph
    forks = {root: paths for root in roots if len(paths := graph.candidates(root, target, ())) > 1}
    return list(dict.fromkeys(graph.spelling(root, path) for root, paths in forks.items() for path in paths)) or [()]


def _cell(blueprint: Blueprint, roots: tuple[str, ...], target: str, steps: Steps | None) -> Cell:
    found = [blueprint.graph.candidates(root, target, steps or ()) for root in roots]
    if any(len(paths) != 1 for paths in found):
        return Cell(target, steps, "rejected")
    if not (fans := [path[fan] for (path,) in found if (fan := first_fan(path)) is not None]):
        return Cell(target, steps, "safe")
    verdict: Literal["overlapping", "rejected"] = (
        "overlapping" if blueprint.manifest.overlapping_groups == "allow" else "rejected"
    )
    return Cell(target, steps, verdict, str(fans[0]))
