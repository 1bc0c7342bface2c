"""V3 and V5: every way to group every metric, and requests that between them take each way that is served."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from apps.products.compiler.blueprint import Blueprint, Member
from apps.products.compiler.paths import first_fan
from apps.products.compiler.request import MAX_ATTRIBUTES, MAX_DIMENSIONS, MAX_METRICS, Query
from apps.trust.report import Objection
from apps.warehouse.catalogue import MOMENTS


@dataclass(frozen=True)
class Survey:
    objections: list[Objection]
    # By a metric's entity, then by the entity grouped on, spelled with its path: safe, overlapping, or why rejected.
    grid: dict[str, dict[str, str]] = field(default_factory=dict)
    requests: list[Query] = field(default_factory=list)


def survey(blueprint: Blueprint) -> Survey:
    found = Survey([*_apart(blueprint), *_namesakes(blueprint)])
    if found.objections:
        return found
    shown = {name: names for name, names in sorted(blueprint.manifest.entities.items()) if names}
    for name, names in shown.items():
        found.requests.extend(Query(entity=name, attributes=some, limit=1) for some in _batches(names, MAX_ATTRIBUTES))
    for root in sorted({metric.entity for metric in blueprint.facts.metrics.values()}):
        metrics = sorted(name for name, metric in blueprint.facts.metrics.items() if metric.entity == root)
        found.requests.extend(Query(metrics=some) for some in _batches(metrics, MAX_METRICS))
        found.grid[root] = {}
        for target in shown:
            _survey_pair(blueprint, found, metrics[0], target)
    return found


def _apart(blueprint: Blueprint) -> Iterator[Objection]:
    first = min(blueprint.facts.entities)
    if apart := sorted(blueprint.facts.entities.keys() - blueprint.graph.connected_to(first)):
        message = f"no join leads from {first} to {', '.join(apart)}. List the entities between them, or author a join."
        yield Objection("blocked", "V3", message)


def _namesakes(blueprint: Blueprint) -> Iterator[Objection]:
    """Names may hold dots, so `a.b.c` may be an attribute of `a` and also one of `a.b`."""
    shown = [f"{entity}.{name}" for entity, names in blueprint.manifest.entities.items() for name in names]
    for name, uses in Counter([*shown, *blueprint.facts.metrics]).items():
        if uses > 1:
            yield Objection("blocked", "V3", f"two members are both spelled {name}. Leave one out of the product.")


def _survey_pair(blueprint: Blueprint, found: Survey, metric: str, target: str) -> None:
    root = blueprint.facts.metrics[metric].entity
    members = [blueprint.members[f"{target}.{name}"] for name in blueprint.manifest.entities[target][:MAX_DIMENSIONS]]
    paths = blueprint.graph.candidates(root, target, ())
    for path in paths:
        steps = blueprint.graph.spelling(root, path) if len(paths) > 1 else ()
        if steps is None:
            message = f"no spelling singles out {', '.join(map(str, path))}. Give a join a role of its own."
            found.objections.append(Objection("blocked", "V3", message))
            continue
        fan, cell = first_fan(path), "@".join((target, *steps))
        if fan is not None and blueprint.manifest.overlapping_groups == "refuse":
            found.grid[root][cell] = f"rejected at {path[fan]}"
            continue
        found.grid[root][cell] = "safe" if fan is None else "overlapping"
        dimensions = [_by_month(replace(member, steps=steps)) for member in members]
        found.requests.append(Query(metrics=[metric], dimensions=dimensions, limit=1))


def _by_month(member: Member) -> str:
    return str(replace(member, grain="month") if member.stored.type in MOMENTS else member)


def _batches(names: list[str], size: int) -> list[list[str]]:
    return [names[start : start + size] for start in range(0, len(names), size)]
