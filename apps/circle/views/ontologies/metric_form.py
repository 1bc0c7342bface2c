"""A metric, written in any of three ways."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django import forms
from sqlglot import exp

from apps.circle.views.ontologies.fields import RowField, listed, unlisted
from apps.circle.views.ontologies.forms import SPARE_ROWS, WordedForm
from apps.circle.views.ontologies.wording import OPS
from apps.core.refusal import Path, Refusal
from apps.evidence.verifier import Json
from apps.ontology.expressions.grammar import one_expression
from apps.warehouse.engines import ENGINES

NAMES_HINTED = 30

# By aggregate: its name, and its expression.
_AGGREGATES = {
    "sum": ("Sum", "sum({})"),
    "rows": ("Count of rows", "count(*)"),
    "count": ("Count of values", "count({})"),
    "distinct": ("Count of distinct values", "count(distinct {})"),
    "avg": ("Average", "avg({})"),
    "min": ("Least", "min({})"),
    "max": ("Greatest", "max({})"),
}
# By way of writing it, the field that its expression comes from.
_WRITTEN_IN = {"guided": "column", "expression": "expr", "formula": "formula"}
_OF_SEVERAL = ("in", "not_in", "between")


class MetricForm(WordedForm):
    kind = "metric"

    name = forms.CharField(max_length=200, help_text="What a request asks for, such as `revenue`.")
    way = forms.ChoiceField(
        label="Worked out by",
        widget=forms.RadioSelect,
        choices={"guided": "An aggregate", "expression": "An expression", "formula": "A formula of metrics"},
    )
    entity = forms.ChoiceField(label="Table", required=False)
    aggregate = forms.ChoiceField(required=False, choices={key: name for key, (name, _) in _AGGREGATES.items()})
    column = forms.ChoiceField(required=False)
    expr = forms.CharField(
        label="Expression", required=False, widget=forms.TextInput({"placeholder": "sum(price * quantity)"})
    )
    formula = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "revenue / orders"}))

    def prepare(self, query: Mapping[str, Any]) -> None:
        self.initial = {"way": "guided", "entity": query.get("entity")}
        metric = self.open_claim(query.get("name"))
        self.back = self.opened.url("ontology-metrics")
        self.offer("entity", sorted(self.facts.entities), "Choose a table")
        self.offer("column", columns := self.columns_of("entity"), "Choose a column")
        self.redraws("entity", select_oob="#id_column,#id_expr_helptext,#suggested")
        self.fields["expr"].help_text = f"SQL that aggregates this table's own columns. {_hinted(columns)}"
        others = sorted(self.facts.metrics.keys() - {query.get("name")})
        self.fields["formula"].help_text = f"Arithmetic, with `previous()` and `running_total()`. {_hinted(others)}"
        if metric:
            self.initial |= self._way_of(metric)
        self._add_filters(metric.get("filters", []))
        self.order_fields(["name", "way", "entity", "aggregate", "column", "expr", "formula", *self.rows])

    def suggested(self) -> list[str]:
        """For a filter: the table's columns, and those of the tables that it joins."""
        own = self.chosen("entity")
        near = dict.fromkeys([own, *(join.target for join in self.facts.joins.values() if join.source == own)])
        entities = self.facts.entities
        return [f"{name}.{column}" for name in near if name in entities for column in entities[name].attributes]

    def stated(self, given: Json) -> Json:
        self.require_new(given["name"])
        way, written_in = given["way"], _WRITTEN_IN[given["way"]]
        if way != "formula" and not given["entity"]:
            raise Refusal("invalid_input", "Choose the table whose rows it aggregates.", path=("entity",))
        if not (given[written_in] or (way == "guided" and given["aggregate"] == "rows")):
            raise Refusal("invalid_input", "This is needed to work the metric out.", path=(written_in,))
        metric = {"expr": given[written_in]}
        if way == "guided":
            metric["expr"] = self._expression(given["aggregate"] or "sum", given["column"])
        if way != "formula":
            metric |= {"entity": given["entity"], "filters": [_filter(*given[row]) for row in self._filled_rows()]}
        return {"metrics": {given["name"]: {**metric, **self.words(given)}}}

    def clean(self) -> None:
        for row in self._filled_rows():
            _, op, value = self.cleaned_data[row]
            try:
                _filter("", op, value)
            except forms.ValidationError as error:
                self.add_error(row, error)

    def field_at(self, path: Path) -> str:
        match path:
            case ("expr", *_):
                return _WRITTEN_IN[self.cleaned_data["way"]]
            case ("filters", int(index), *_):
                return self._filled_rows()[index]
            case _:
                return super().field_at(path)

    def _filled_rows(self) -> list[str]:
        return [row for row in self.rows if (parts := self.cleaned_data.get(row)) and (parts[0] or parts[2])]

    def _add_filters(self, filters: list[Json]) -> None:
        self.rows = [f"filter{number}" for number in range(len(filters) + SPARE_ROWS)]
        for number, row in enumerate(self.rows):
            column = forms.TextInput({"list": "suggested", "placeholder": "table.column", "autocomplete": "off"})
            parts = [
                forms.CharField(label="column", widget=column),
                forms.ChoiceField(label="test", choices=OPS),
                forms.CharField(label="value", widget=forms.TextInput({"placeholder": "value, or a list"})),
            ]
            self.fields[row] = RowField("And where" if number else "Only where", parts)
        for row, each in zip(self.rows, filters, strict=False):
            value = each.get("value")
            self.initial[row] = [each["attribute"], each["op"], unlisted(value) if isinstance(value, list) else value]

    def _way_of(self, metric: Json) -> Json:
        if not metric.get("entity"):
            return {"way": "formula", "formula": metric["expr"], "expr": ""}
        for column in ["", *(each for each in self.columns_of("entity") if each in metric["expr"])]:
            for aggregate in _AGGREGATES:
                if self._expression(aggregate, column) == metric["expr"]:
                    return {"way": "guided", "aggregate": aggregate, "column": column}
        return {"way": "expression"}

    def _expression(self, aggregate: str, column: str) -> str:
        """The column is in quotes only if it would be misread without."""
        dialect, template = ENGINES[self.facts.engine], _AGGREGATES[aggregate][1]
        with suppress(Refusal):
            read = one_expression(plain := template.format(column), dialect.sqlglot).find_all(exp.Column)
            if [each.name for each in read] == [column]:
                return plain
        return template.format(dialect.quote(column))


def _filter(attribute: str, op: str, value: str) -> Json:
    if op in ("is_null", "not_null"):
        return {"attribute": attribute, "op": op}
    values = listed(value) if op in _OF_SEVERAL else value
    if not op or not values or (op == "between" and len(values) != 2):
        raise forms.ValidationError(f"Give {'two values, with a comma between' if op == 'between' else 'a value'}.")
    return {"attribute": attribute, "op": op, "value": values}


def _hinted(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_HINTED:,} more" if len(names) > NAMES_HINTED else ""
    return f"It can use {', '.join(f'`{name}`' for name in names[:NAMES_HINTED])}{more}." if names else ""
