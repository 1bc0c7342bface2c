"""Turns a request into a plan: what is aggregated at which grain, and along which joins."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from apps.core.refusal import Refusal, nearest, shown, unknown
from apps.ontology.facts import fact_id
from apps.products.compiler.blueprint import Blueprint, Member
from apps.products.compiler.conditions import Condition, condition
from apps.products.compiler.paths import Hop, Path, first_fan
from apps.products.compiler.request import Query


@dataclass(frozen=True, slots=True)
class Scan:
    """One pass over one entity's rows. Each metric is aggregated in the scan of its own entity, and nowhere else."""

    entity: str
    metrics: list[str]
    # The path to each of the plan's fields, and to each of its conditions.
    field_paths: list[Path]
    condition_paths: list[Path]


@dataclass(frozen=True, slots=True)
class Plan:
    names: list[str]
    fields: list[Member]
    # No metrics means plain rows.
    metrics: list[str]
    conditions: list[Condition]
    scans: list[Scan]
    # Each column's position in `names`, and whether it descends.
    order: list[tuple[int, bool]]
    limit: int

    def hops(self) -> list[Hop]:
        paths = (path for scan in self.scans for path in (*scan.field_paths, *scan.condition_paths))
        return list(dict.fromkeys(hop for path in paths for hop in path))

    def overlapping(self) -> set[str]:
        """The metrics whose rows can each fall in several groups."""
        fanned = (scan for scan in self.scans if any(first_fan(path) is not None for path in scan.field_paths))
        return {metric for scan in fanned for metric in scan.metrics}

    def facts_used(self) -> set[str]:
        hops = self.hops()
        entities = {*(scan.entity for scan in self.scans), *(hop.target for hop in hops)}
        return {
            *(fact_id("entity", entity) for entity in entities),
            *(fact_id("join", hop.join) for hop in hops),
            *(fact_id("metric", metric) for metric in self.metrics),
        }

    def __str__(self) -> str:
        """It holds no filter value."""
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        def via(path: Path) -> str:
            return f" via {', '.join(map(str, path))}" if path else ""

        for scan in self.scans:
            yield f"aggregate {', '.join(scan.metrics)} over {scan.entity}" if scan.metrics else f"list {scan.entity}"
            for field, path in zip(self.fields, scan.field_paths, strict=True):
                yield f"  {'group by' if scan.metrics else 'show'} {field}{via(path)}"
            for each, path in zip(self.conditions, scan.condition_paths, strict=True):
                yield f"  where {'' if first_fan(path) is None else 'any '}{each.member} {each.op}{via(path)}"
        if len(self.scans) > 1:
            yield "merge the groups"
        if self.order:
            yield f"order by {', '.join('-' * descends + self.names[index] for index, descends in self.order)}"
        yield f"limit {self.limit}"


def plan(blueprint: Blueprint, query: Query) -> Plan:
    fields, roots = _plain_rows(blueprint, query) if query.entity or query.attributes else _grouped(blueprint, query)
    names = [*query.attributes, *query.dimensions, *query.metrics]
    if len(set(names)) < len(names):
        raise Refusal("invalid_input", "A column is asked for twice. Name each once.")
    for each in query.filters:
        if each.attribute in blueprint.facts.metrics:
            message = f"{each.attribute} is a metric, and a filter tests rows. Order by it, and pick from the result."
            raise Refusal("invalid_filter", message)
    zone = blueprint.manifest.time_zone
    conditions = [condition(blueprint.member(each.attribute), each.op, each.value, zone) for each in query.filters]
    router = Router(blueprint, roots)
    scans = [
        Scan(
            root,
            metrics,
            [router.route(root, field, grouping=True) for field in fields],
            [router.route(root, each.member, grouping=False) for each in conditions],
        )
        for root, metrics in roots.items()
    ]
    return Plan(names, fields, query.metrics, conditions, scans, _order(query.order, names, len(fields)), query.limit)


@dataclass(frozen=True, slots=True)
class Router:
    blueprint: Blueprint
    # The metrics of the request, by their entity.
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
        metrics = self.blueprint.facts.metrics
        safe = sorted(name for name, metric in metrics.items() if self._serves(metric.entity, member, grouping=True))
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


def _grouped(blueprint: Blueprint, query: Query) -> tuple[list[Member], dict[str, list[str]]]:
    known = blueprint.facts.metrics
    if not query.metrics:
        message = "Ask for `metrics`, or for plain rows with `entity` and `attributes`."
        raise Refusal("invalid_input", message, suggestions=sorted(known)[:10])
    roots: dict[str, list[str]] = {}
    for name in query.metrics:
        if name not in known:
            raise unknown("metric in this product", name, known, code="unknown_member")
        roots.setdefault(known[name].entity, []).append(name)
    return [blueprint.member(name) for name in query.dimensions], roots


def _plain_rows(blueprint: Blueprint, query: Query) -> tuple[list[Member], dict[str, list[str]]]:
    if query.metrics or query.dimensions or not (query.entity and query.attributes):
        message = "Plain rows take `entity` and `attributes`, both, and no `metrics` or `dimensions`."
        raise Refusal("invalid_input", message)
    entities = blueprint.manifest.entities
    if query.entity not in entities:
        raise unknown("entity in this product", query.entity, entities, code="unknown_member")
    for name in query.attributes:
        if name not in entities[query.entity]:
            raise unknown(f"attribute of {query.entity} here", name, entities[query.entity], code="unknown_member")
    return [blueprint.members[f"{query.entity}.{name}"] for name in query.attributes], {query.entity: []}


def _order(asked: list[str], names: list[str], fields: int) -> list[tuple[int, bool]]:
    order: dict[int, bool] = {}
    for item in asked:
        name = item if item in names else item.removeprefix("-")
        if name not in names:
            spellings = [f"{sign}{each}" for each in names for sign in ("", "-")]
            near = nearest(f"-{item[:-5]}" if item.lower().endswith(" desc") else item, spellings)
            message = f"Cannot order by {shown(item)}. Name a column of this request, with - first for descending."
            raise Refusal("unknown_member", message, suggestions=near)
        order.setdefault(names.index(name), name != item)
    # The fields break every tie, so that a limit keeps the same rows each time.
    return [*order.items(), *((index, False) for index in range(fields) if index not in order)]
