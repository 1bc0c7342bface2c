"""Turns a request into a plan."""

from dataclasses import replace

from apps.core.refusal import Refusal, nearest, shown, unknown
from apps.ontology.expressions.formulas import Formula, Lag, Term
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.conditions import Condition, condition
from apps.products.compiler.members import Member
from apps.products.compiler.plan import METRIC, Plan, Scan, Test
from apps.products.compiler.request import Query
from apps.products.compiler.routing import Router
from apps.products.compiler.rules import EndUserValues, rule_conditions, under_rules
from apps.products.compiler.timing import require_lining_up, require_time_alone, time_field

MAX_SCANS = 100


def plan(blueprint: Blueprint, query: Query, end_user: EndUserValues | None = None) -> Plan:
    rules, names = rule_conditions(blueprint, end_user), [*query.attributes, *query.dimensions, *query.metrics]
    fields = _plain_rows(blueprint, query) if query.entity or query.attributes else _dimensions(blueprint, query)
    measures = {name: blueprint.measure(name) for name in query.metrics}
    if len(set(names)) < len(names):
        raise Refusal("invalid_input", "A column is asked for twice. Name each once.")
    conditions, having = _filters(blueprint, query, measures)
    scans = _scans(blueprint, query.entity, measures, fields, conditions)
    time = None
    for name, formula in measures.items():
        if formula.timed:
            read = {term.metric for term in formula.terms}
            time = time_field(blueprint, name, fields, [scan for scan in scans if read.intersection(scan.metrics)])
            require_lining_up(name, formula, fields[time], fields)
    for scan in scans:
        if time is not None and scan.lag != Lag():
            require_time_alone(blueprint, fields, time, scan)
    if rules:
        scans = [under_rules(blueprint, scan, rules) for scan in scans]
    order = _order(query.order, names, len(fields))
    return Plan(names, fields, measures, conditions, having, scans, time, order, query.limit)


def own_tests(blueprint: Blueprint, metric: str) -> list[Test]:
    """An aggregate's own filters."""
    root, zone = blueprint.roots[metric], blueprint.manifest.time_zone
    router, tests = Router(blueprint, {root: [metric]}), []
    for each in blueprint.facts.metrics[metric].filters:
        member = blueprint.unlisted_member(each.attribute)
        tests.append(
            Test(condition(member, each.op, each.value, zone), router.route(root, member, grouping=False), METRIC)
        )
    return tests


def _dimensions(blueprint: Blueprint, query: Query) -> list[Member]:
    if not query.metrics:
        message = "Ask for `metrics`, or for plain rows with `entity` and `attributes`."
        raise Refusal("invalid_input", message, suggestions=sorted(blueprint.metrics)[:10])
    return [blueprint.member(name) for name in query.dimensions]


def _filters(
    blueprint: Blueprint, query: Query, measures: dict[str, Formula]
) -> tuple[list[Condition], list[Condition]]:
    """Those on rows, and those on metrics. A metric that only a filter names is added to the measures."""
    conditions, having, zone = [], [], blueprint.manifest.time_zone
    for each in query.filters:
        name = each.attribute
        if name in blueprint.members or not blueprint.metric_in(name):
            conditions.append(condition(blueprint.member(name), each.op, each.value, zone))
        elif query.entity:
            message = f"{name} is a metric, which tests groups and not plain rows. Ask with `metrics` and `dimensions`."
            raise Refusal("invalid_filter", message)
        else:
            shape = measures.setdefault(name, blueprint.measure(name)).shape
            # A sum over a column of no known type is a number all the same.
            tested = replace(shape, type="float") if shape.type == "other" else shape
            having.append(condition(Member("", name, tested), each.op, each.value, zone))
    return conditions, having


def _scans(
    blueprint: Blueprint,
    entity: str | None,
    measures: dict[str, Formula],
    fields: list[Member],
    conditions: list[Condition],
) -> list[Scan]:
    asked: dict[str, list[str]] = {entity: []} if entity else {}
    # By when, over what and under which filters of their own they are aggregated.
    passes: dict[tuple[Lag, str, str], list[str]] = {(Lag(), entity, ""): []} if entity else {}
    for name, formula in measures.items():
        # The current period is always read, since it says where time ends.
        for term in [*(Term(each.metric) for each in formula.terms), *formula.terms]:
            root, filters = blueprint.roots[term.metric], blueprint.facts.metrics[term.metric].filters
            _add(asked.setdefault(root, []), name)
            # A metric's own filters leave its groups alone: one in which no row passes has a count of 0.
            passes.setdefault((term.lag, root, ""), [])
            _add(passes.setdefault((term.lag, root, repr(filters) if filters else ""), []), term.metric)
    if sum(map(bool, passes.values())) > MAX_SCANS:
        raise Refusal("too_large", f"These metrics take over {MAX_SCANS} passes over the rows. Ask for fewer.")
    router = Router(blueprint, asked)
    return [
        Scan(
            root,
            metrics,
            [router.route(root, field, grouping=True) for field in fields],
            [Test(each, router.route(root, each.member, grouping=False)) for each in conditions]
            + (own_tests(blueprint, metrics[0]) if filtered else []),
            lag=lag,
        )
        for (lag, root, filtered), metrics in passes.items()
    ]


def _add(names: list[str], name: str) -> None:
    if name not in names:
        names.append(name)


def _plain_rows(blueprint: Blueprint, query: Query) -> list[Member]:
    if query.metrics or query.dimensions or not (query.entity and query.attributes):
        message = "Plain rows take `entity` and `attributes`, both, and no `metrics` or `dimensions`."
        raise Refusal("invalid_input", message)
    entities = blueprint.manifest.entities
    if query.entity not in entities:
        raise unknown("entity in this product", query.entity, entities, code="unknown_member")
    for name in query.attributes:
        if name not in entities[query.entity]:
            raise unknown(f"attribute of {query.entity} here", name, entities[query.entity], code="unknown_member")
    return [blueprint.members[f"{query.entity}.{name}"] for name in query.attributes]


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
