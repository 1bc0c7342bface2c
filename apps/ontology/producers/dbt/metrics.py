"""Carries the measures and metrics that mean the same here as in dbt."""

from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from apps.core.inputs import parse
from apps.core.refusal import Refusal, shown
from apps.ontology.definition import StatedMetric
from apps.ontology.expressions import compile_expression
from apps.ontology.expressions.formulas import metrics_in
from apps.ontology.producers.dbt.artifacts import Aggregation, Manifest, Metric, MetricParameters, Operand
from apps.ontology.producers.dbt.conditions import Conditions
from apps.ontology.producers.dbt.draft import Draft, cannot
from apps.ontology.producers.dbt.semantics import Model, Semantics
from apps.ontology.producers.dbt.sql import checked_shape, parsed
from apps.warehouse.catalogue import Shape

# How many filtered copies of other metrics one metric may need.
MAX_PARTS = 50

_AGGREGATES = {"sum": exp.Sum, "min": exp.Min, "max": exp.Max, "average": exp.Avg, "count": exp.Count}
_OTHER_KINDS = {
    "conversion": "a conversion matches events within a window, which no metric here can do",
    "cumulative": "dbt accumulates rows from before the dates asked for, and running_total() does not",
}


@dataclass(frozen=True)
class _Carried:
    metric: StatedMetric
    shape: Shape
    # The metrics that it needs and that dbt has no name for.
    parts: dict[str, StatedMetric] = field(default_factory=dict)


def carry_metrics(manifest: Manifest, semantics: Semantics, draft: Draft) -> None:
    translator = _Translator(manifest, semantics)
    for name, metric in sorted(translator.metrics.items()):
        with draft.carrying(metric.title):
            carried = translator.whole(name)
            draft.metrics |= carried.parts | {name: carried.metric}


class _Translator:
    def __init__(self, manifest: Manifest, semantics: Semantics) -> None:
        self._semantics, self._facts, self._dialect = semantics, semantics.draft.facts, semantics.dialect
        self._measures = {m.name: (model, m) for model in semantics.models.values() for m in model.stated.measures}
        self.metrics = {
            name: Metric(
                name=name,
                resource_type="measure",
                label=measure.label,
                description=measure.description,
                type="simple",
                type_params=MetricParameters(measure=Operand(name=name)),
            )
            for name, (_, measure) in self._measures.items()
        } | {metric.name: metric for _, metric in sorted(manifest.metrics.items())}
        self._done: dict[str, _Carried | str] = {}

    def whole(self, name: str) -> _Carried:
        """The metric as dbt defines it, worked out once."""
        if name not in self._done:
            self._done[name] = "it is defined in terms of itself"
            try:
                self._done[name] = self._translated(name, name, ())
            except Refusal as refusal:
                self._done[name] = refusal.message
            except RecursionError:
                self._done[name] = "it is nested too deeply"
        if isinstance(outcome := self._done[name], str):
            raise cannot(outcome)
        return outcome

    def _translated(self, name: str, called: str, templates: tuple[str, ...]) -> _Carried:
        """`templates` are the filters of the metrics that use this one, which dbt applies to its rows."""
        metric = self.metrics[name]
        if not 0 < len(called) <= 200 or not called.isprintable():
            raise cannot("its name, or that of a part of it, is not 1 to 200 printable characters")
        given, templates = metric.type_params, (*templates, *metric.filter.templates)
        if metric.type == "simple":
            return self._simple(metric, templates)
        if metric.type == "ratio" and given.numerator and given.denominator:
            operands = {"numerator": given.numerator, "denominator": given.denominator}
            # dbt makes both sides floats, so this division is never a whole-number one.
            tree = exp.Div(this=exp.column("numerator"), expression=exp.column("denominator"))
            return self._formula(metric, called, tree, operands, templates)
        if metric.type == "derived" and given.metrics:
            operands = {(each.alias or each.name).casefold(): each for each in given.metrics}
            return self._formula(metric, called, parsed(given.expr, self._dialect.sqlglot), operands, templates)
        raise cannot(_OTHER_KINDS.get(metric.type, "it is not a simple, ratio or derived metric of dbt 1.6 or later"))

    def _simple(self, metric: Metric, templates: tuple[str, ...]) -> _Carried:
        given = metric.type_params
        if (own := given.metric_aggregation_params) and own.semantic_model in self._semantics.models:
            model, sql = self._semantics.models[own.semantic_model], given.expr or metric.name
            return self._aggregate(metric, model, own, sql, templates, given.fill_nulls_with)
        if (used := given.measure) and used.name in self._measures:
            model, measure = self._measures[used.name]
            templates = (*templates, *used.filter.templates)
            return self._aggregate(metric, model, measure, measure.sql, templates, used.fill_nulls_with)
        raise cannot("its semantic model is no entity here")

    def _aggregate(
        self, metric: Metric, model: Model, how: Aggregation, sql: str, templates: tuple[str, ...], fill: int | None
    ) -> _Carried:
        if how.non_additive_dimension:
            raise cannot("it has a non-additive dimension, and here it would be added up across that")
        time = how.agg_time_dimension or model.stated.defaults.agg_time_dimension
        tests, filters = Conditions(self._semantics, model, time).translated(templates)
        tree = _aggregated(how.agg, self._semantics.expression(model, sql))
        if tests:
            tree = exp.Filter(this=tree, expression=exp.Where(this=exp.and_(*tests)))
        if fill is not None:
            tree = exp.Coalesce(this=tree, expressions=[exp.Literal.number(fill)])
        entity = self._facts.entities[model.entity]
        stated = self._stated(metric, tree, entity=model.entity, filters=filters)
        reads = compile_expression(stated.expr, model.entity, entity, self._dialect).reads
        return _Carried(stated, checked_shape(tree, {name: entity.attributes[name].shape for name in reads}))

    def _formula(
        self, metric: Metric, called: str, tree: exp.Expr, operands: dict[str, Operand], templates: tuple[str, ...]
    ) -> _Carried:
        tree, parts = exp.paren(tree), dict[str, StatedMetric]()
        columns = list(tree.find_all(exp.Column))
        names, shapes = {}, {}
        for column in columns:
            if not (operand := operands.get(column.name.casefold())) or column.table:
                raise cannot(f"it reads {shown(column.sql())}, which is not one of its input metrics")
            if column.name not in names:
                part = f"{called}__{column.name}"
                names[column.name], shapes[column.name] = self._operand(operand, part, templates, parts)
        shape = checked_shape(tree, shapes)
        for cast in list(tree.find_all(exp.Cast))[::-1]:
            # It was there to keep a remainder, which a formula does anyway.
            if cast.to.is_type(*exp.DataType.REAL_TYPES) and not cast.to.expressions:
                cast.replace(cast.this)
        for division in tree.find_all(exp.Div):
            # Otherwise sqlglot writes a cast, to keep the remainder.
            division.set("typed", True)
        for column in columns:
            column.replace(names[column.name].copy())
        stated = self._stated(metric, tree.unnest())
        if not metrics_in(stated.expr, self._dialect):
            raise cannot("it uses no metric")
        return _Carried(stated, shape, parts)

    def _operand(
        self, operand: Operand, part: str, templates: tuple[str, ...], parts: dict[str, StatedMetric]
    ) -> tuple[exp.Expr, Shape]:
        """How the formula refers to it. What that needs is added to `parts`."""
        name, templates = operand.name, (*templates, *operand.filter.templates)
        if name not in self.metrics:
            raise cannot(f"it uses {shown(name)}, which the manifest does not define")
        try:
            carried = self.whole(name)
        except Refusal:
            raise cannot(f"it uses {shown(name)}, which is left out") from None
        # Another metric of that name may outrank dbt's, and would change what the formula means.
        held = self._facts.metrics.get(name, mine := carried.metric)
        if templates or (held.entity, held.expr, held.filters) != (mine.entity, mine.expr, mine.filters):
            carried = self._translated(name, part, templates)
            words = {"label": "", "description": f"dbt's {name}, as {part.partition('__')[0]} uses it."}
            parts |= carried.parts | {(name := part): carried.metric.model_copy(update=words)}
        if len(parts) > MAX_PARTS:
            raise cannot(f"it needs over {MAX_PARTS} filtered copies of other metrics")
        return _shifted(exp.column(name, quoted=True), operand, templates), carried.shape

    def _stated(self, metric: Metric, tree: exp.Expr, **rest: Any) -> StatedMetric:
        words = {"label": metric.label, "description": metric.description}
        return parse(StatedMetric, {"expr": tree.sql(self._dialect.sqlglot, comments=False), **words, **rest})


def _aggregated(agg: str, value: exp.Expr) -> exp.Expr:
    match agg:
        case "count" if value.is_number:
            return exp.Count(this=exp.Star())
        case "count_distinct":
            return exp.Count(this=exp.Distinct(expressions=[value]))
        case "sum_boolean":
            return exp.Sum(this=exp.case().when(value, "1").else_("0"))
        case _ if agg in _AGGREGATES:
            return _AGGREGATES[agg](this=value)
    raise cannot(f"no aggregate here is a {shown(agg)}")


def _shifted(name: exp.Expr, operand: Operand, templates: tuple[str, ...]) -> exp.Expr:
    window = operand.offset_window
    if not window and not operand.offset_to_grain:
        return name
    span = (window.count, window.granularity.casefold().removesuffix("s")) if window else None
    if operand.offset_to_grain or span not in ((1, "year"), (4, "quarter"), (12, "month")):
        raise cannot("its offset is not a year. previous() goes back one period of whatever grain is asked for")
    if any("metric_time" in template for template in templates):
        raise cannot("it filters on metric_time across an offset, which dbt does after shifting the rows")
    return exp.Anonymous(this="previous_year", expressions=[name])
