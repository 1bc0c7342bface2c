"""What an agent is told about a product and its parts: enough to ask a question that will be served."""

from collections.abc import Iterable, Mapping
from typing import NotRequired

from typing_extensions import TypedDict

from apps.core.refusal import Refusal, unknown
from apps.core.reply import Confidence, Provenance
from apps.ontology.claims import subject
from apps.ontology.facts import Attribute, Facts, Named, Topic, fact_id
from apps.ontology.signal import Signal, weakest
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.paths import Hop, Path, first_fan
from apps.products.compiler.plan import Plan
from apps.warehouse.catalogue import ValueType

Signals = Mapping[str, Signal]


class Worded(TypedDict):
    name: str
    label: str
    description: str
    synonyms: list[str]


class Signalled(TypedDict):
    confidence: Confidence
    provenance: Provenance


class DescribedAttribute(Worded):
    type: ValueType
    # What each stored value means. A filter takes the stored value.
    codes: NotRequired[dict[str, str]]
    sensitive: NotRequired[bool]


class DescribedMetric(Worded, Signalled):
    type: ValueType
    # None for a formula over other metrics.
    entity: str | None
    additive: bool
    # Whether it needs a time among the dimensions.
    by_time: bool
    # The entities by whose attributes it can be grouped. Those of any entity can filter it.
    group_by: list[str]


class MetricDetail(DescribedMetric):
    # By name: its own definition, and that of each metric beneath it.
    definitions: dict[str, str]


class DescribedTopic(Worded):
    about: list[str]


class Description(TypedDict):
    description: str
    time_zone: str
    # The end user's values that its row rules need. Only their rows are served.
    end_user: list[str]
    metrics: list[DescribedMetric]
    dimensions: list[DescribedAttribute]
    concepts: list[DescribedTopic]
    terms: list[DescribedTopic]


class DescribedJoin(Signalled):
    source: str
    target: str
    role: str
    cardinality: str
    # From each of the source's columns to the target's.
    columns: dict[str, str]


class EntityDetail(Worded, Signalled):
    key: list[str]
    attributes: list[DescribedAttribute]
    joins: list[DescribedJoin]
    metrics: list[str]


class Route(Signalled):
    # What goes before `.attribute` in a dimension, to take this path.
    spelling: str | None
    # False where it crosses a 1:N hop, which repeats the source's rows.
    keeps_grain: bool
    joins: list[DescribedJoin]


def facts_used(blueprint: Blueprint, plan: Plan) -> list[str]:
    metrics = blueprint.facts.made_of(blueprint.metric_in(name) or name for name in plan.measures)
    return [
        *(fact_id("entity", name) for name in sorted(plan.entities())),
        *(fact_id("join", name) for name in sorted({hop.join for hop in plan.hops()})),
        *(fact_id("metric", name) for name in sorted(metrics)),
    ]


def describe(blueprint: Blueprint, signals: Signals) -> Description:
    manifest, facts = blueprint.manifest, blueprint.facts
    return Description(
        description=manifest.description,
        time_zone=manifest.time_zone,
        end_user=sorted({rule.key for rule in manifest.row_rules}),
        metrics=[_metric(blueprint, signals, name) for name in blueprint.metrics],
        dimensions=[
            _attribute(name, facts.entities[each.entity].attributes[each.attribute])
            for name, each in blueprint.members.items()
        ],
        concepts=_topics(facts.concepts),
        terms=_topics(facts.terms),
    )


def describe_metric(blueprint: Blueprint, signals: Signals, name: str) -> tuple[MetricDetail, list[str]]:
    """With the facts that it rests on."""
    if (name := blueprint.metric_in(name) or name) not in blueprint.metrics:
        raise unknown("metric here", name, blueprint.metrics, code="unknown_member")
    definitions = {}
    for each in sorted(blueprint.facts.made_of([name])):
        metric = blueprint.facts.metrics[each]
        tests = " and ".join(f"{test.attribute} {test.op} {test.value or ''}".strip() for test in metric.filters)
        definitions[each] = (
            metric.expr + (f" over {metric.entity}" if metric.entity else "") + (tests and f" where {tests}")
        )
    return MetricDetail(**_metric(blueprint, signals, name), definitions=definitions), _beneath(blueprint.facts, name)


def describe_entity(blueprint: Blueprint, signals: Signals, name: str) -> tuple[EntityDetail, list[str]]:
    """With the facts that it rests on."""
    if name not in blueprint.manifest.entities:
        raise unknown("entity here", name, blueprint.manifest.entities, code="unknown_member")
    entity, shown = blueprint.facts.entities[name], blueprint.manifest.entities[name]
    subjects = [subject(name), *(subject(name, each) for each in shown)]
    stated = (fact_id(kind, each) for each in subjects for kind in ("key", "label", "description", "synonyms", "codes"))
    used = [fact_id("entity", name), *(fact for fact in stated if fact in signals)]
    detail = EntityDetail(
        **_worded(name, entity),
        **_signalled(signals, used),
        key=entity.key,
        attributes=[_attribute(each, entity.attributes[each]) for each in shown],
        joins=[_join(hop, signals) for hop in blueprint.graph.leaving(name)],
        metrics=[each for each in blueprint.metrics if name in blueprint.roots_of(each)],
    )
    return detail, used


def resolve_join(blueprint: Blueprint, signals: Signals, source: str, target: str) -> tuple[list[Route], list[str]]:
    """The paths that a read would choose among, with the facts that they rest on. `target` may name steps."""
    known = blueprint.manifest.entities
    entity, *steps = [target] if target in known else target.split("@")
    for name in (source, entity):
        if name not in known:
            raise unknown("entity here", name, known, code="unknown_member")
    blueprint.graph.require_steps(tuple(steps))
    paths = [path for path in blueprint.graph.candidates(source, entity, tuple(steps)) if path]
    if not paths:
        roles = [
            f"{entity}@{hop.role}" for hop in blueprint.graph.leaving(source) if hop.target == entity and hop.to_one
        ]
        fix = f"Name a role: {' or '.join(roles)}." if roles else "Its owner can author one."
        raise Refusal("unknown_member", f"No join leads from {source} to {target}. {fix}", suggestions=roles)

    def route(path: Path) -> Route:
        named = tuple(steps) if len(paths) == 1 else blueprint.graph.spelling(source, path)
        return Route(
            **_signalled(signals, (fact_id("join", hop.join) for hop in path)),
            spelling=None if named is None else "@".join((entity, *named)),
            keeps_grain=first_fan(path) is None,
            joins=[_join(hop, signals) for hop in path],
        )

    return list(map(route, paths)), sorted({fact_id("join", hop.join) for path in paths for hop in path})


def _metric(blueprint: Blueprint, signals: Signals, name: str) -> DescribedMetric:
    def groupable(root: str, target: str) -> bool:
        paths = blueprint.graph.candidates(root, target, ())
        return bool(paths) and (first_fan(paths[0]) is None or blueprint.manifest.overlapping_groups == "allow")

    formula, roots = blueprint.measure(name), blueprint.roots_of(name)
    # Searching for a path to each of hundreds of entities is slow, and those that no to-one path reaches need none.
    near = (
        blueprint.manifest.entities
        if blueprint.manifest.overlapping_groups == "allow"
        else blueprint.graph.above(roots[0])
    )
    return DescribedMetric(
        **_worded(name, blueprint.metrics[name]),
        **_signalled(signals, _beneath(blueprint.facts, name)),
        type=formula.shape.type,
        entity=blueprint.metrics[name].entity,
        additive=formula.additive,
        by_time=formula.timed,
        group_by=[
            each
            for each in sorted(near)
            if blueprint.manifest.entities[each] and all(groupable(root, each) for root in roots)
        ],
    )


def _beneath(facts: Facts, metric: str) -> list[str]:
    return [fact_id("metric", name) for name in sorted(facts.made_of([metric]))]


def _attribute(name: str, attribute: Attribute) -> DescribedAttribute:
    described = DescribedAttribute(
        name=name,
        type=attribute.shape.type,
        label=attribute.label,
        description=attribute.description,
        synonyms=attribute.synonyms,
    )
    if attribute.codes:
        described["codes"] = attribute.codes
    if attribute.sensitive:
        described["sensitive"] = True
    return described


def _join(hop: Hop, signals: Signals) -> DescribedJoin:
    return DescribedJoin(
        **_signalled(signals, [fact_id("join", hop.join)]),
        source=hop.source,
        target=hop.target,
        role=hop.role,
        cardinality="N:1" if hop.to_one else "1:N",
        columns=dict(hop.columns),
    )


def _topics(topics: Mapping[str, Topic]) -> list[DescribedTopic]:
    return [DescribedTopic(**_worded(name, topic), about=topic.about) for name, topic in topics.items()]


def _worded(name: str, fact: Named) -> Worded:
    return Worded(name=name, label=fact.label, description=fact.description, synonyms=fact.synonyms)


def _signalled(signals: Signals, facts: Iterable[str]) -> Signalled:
    signal = weakest(signals[fact] for fact in facts)
    return Signalled(confidence=signal.confidence, provenance=signal.provenance)
