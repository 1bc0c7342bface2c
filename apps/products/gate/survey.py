"""V3 and V5: every way to group every metric, and requests that between them take each way that is served."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from apps.core.refusal import Refusal
from apps.products.compiler.blueprint import Blueprint, RowRule
from apps.products.compiler.members import Member
from apps.products.compiler.planner import own_tests
from apps.products.compiler.request import MAX_ATTRIBUTES, MAX_DIMENSIONS, Query
from apps.products.compiler.rules import to_one_paths
from apps.products.grid import Cell, grain_grid
from apps.trust.report import Objection
from apps.warehouse.catalogue import MOMENTS


@dataclass(frozen=True)
class Survey:
    objections: list[Objection]
    grid: dict[str, list[Cell]] = field(default_factory=dict)
    requests: list[Query] = field(default_factory=list)


def survey(blueprint: Blueprint) -> Survey:
    objections = [*_apart(blueprint), *_namesakes(blueprint)] or [*_own_filters(blueprint), *rule_objections(blueprint)]
    if objections:
        return Survey(objections)
    found = Survey([], grain_grid(blueprint), list(_listings(blueprint)))
    tried: set[tuple[str, ...]] = set()
    for metric, cells in found.grid.items():
        found.objections.extend(_unspelled(metric, cell) for cell in cells if cell.steps is None)
        if not blueprint.measure(metric).timed:
            roots = tuple(blueprint.roots_of(metric))
            served = [] if roots in tried else [cell for cell in cells if cell.verdict != "rejected"]
            groupings = [[], *([_by_month(each) for each in _members(blueprint, cell)] for cell in served)]
            tried.add(roots)
        else:
            safe = (member for cell in cells if cell.verdict == "safe" for member in _members(blueprint, cell))
            groupings = [[_by_month(member)] for member in safe if member.stored.type in MOMENTS][:1]
        if not groupings:
            message = f"{metric} goes by time, and the product shows no time that it can be grouped by. Show one."
            found.objections.append(Objection("blocked", "V5", message))
        found.requests.extend(Query(metrics=[metric], dimensions=each[:MAX_DIMENSIONS], limit=1) for each in groupings)
    return found


def _apart(blueprint: Blueprint) -> Iterator[Objection]:
    first = min(blueprint.facts.entities)
    if apart := sorted(blueprint.facts.entities.keys() - blueprint.graph.connected_to(first)):
        message = f"no join leads from {first} to {', '.join(apart)}. List the entities between them, or author a join."
        yield Objection("blocked", "V3", message)


def _namesakes(blueprint: Blueprint) -> Iterator[Objection]:
    """Names may hold dots, so `a.b.c` may be an attribute of `a` and also one of `a.b`."""
    shown = [f"{entity}.{name}" for entity, names in blueprint.manifest.entities.items() for name in names]
    for name, uses in Counter([*shown, *blueprint.metrics]).items():
        if uses > 1:
            yield Objection("blocked", "V3", f"two members are both spelled {name}. Leave one out of the product.")


def _own_filters(blueprint: Blueprint) -> Iterator[Objection]:
    for metric in blueprint.roots:
        try:
            own_tests(blueprint, metric)
        except Refusal as refusal:
            yield Objection("blocked", "V4", f"a filter of the metric {metric} cannot be used. {refusal.message}")


def rule_objections(blueprint: Blueprint) -> Iterator[Objection]:
    for rule in blueprint.manifest.row_rules:
        try:
            for problem in _unreached(blueprint, rule):
                yield Objection("blocked", "V3", f"the row rule on {rule.attribute} {problem}")
        except Refusal as refusal:
            yield Objection("blocked", "V3", f"the row rule on {rule.attribute} cannot be used. {refusal.message}")


def _unreached(blueprint: Blueprint, rule: RowRule) -> Iterator[str]:
    member = blueprint.unlisted_member(rule.attribute)
    for metric in blueprint.metrics:
        for root in blueprint.roots_of(metric):
            if not (paths := to_one_paths(blueprint, root, member)):
                yield f"cannot filter {metric}: no to-one path leads there from {root}. Leave the metric out."
            elif len(paths) > 1:
                named = (replace(member, steps=blueprint.graph.spelling(root, path) or ()) for path in paths)
                yield f"can reach {root} in several ways. Spell it as {' or '.join(map(str, named))}."


def _listings(blueprint: Blueprint) -> Iterator[Query]:
    ruled = [blueprint.unlisted_member(rule.attribute) for rule in blueprint.manifest.row_rules]
    for name, attributes in sorted(blueprint.manifest.entities.items()):
        if all(len(blueprint.graph.candidates(name, each.entity, each.steps)) == 1 for each in ruled):
            for start in range(0, len(attributes), MAX_ATTRIBUTES):
                yield Query(entity=name, attributes=attributes[start : start + MAX_ATTRIBUTES], limit=1)


def _unspelled(metric: str, cell: Cell) -> Objection:
    message = f"no spelling singles out one of the paths from {metric} to {cell.entity}. Give a join a role of its own."
    return Objection("blocked", "V3", message)


def _members(blueprint: Blueprint, cell: Cell) -> list[Member]:
    names = blueprint.manifest.entities[cell.entity]
    return [replace(blueprint.members[f"{cell.entity}.{name}"], steps=cell.steps or ()) for name in names]


def _by_month(member: Member) -> str:
    return str(replace(member, grain="month") if member.stored.type in MOMENTS else member)
