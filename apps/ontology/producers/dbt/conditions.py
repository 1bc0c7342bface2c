"""Turns a metric's Jinja filters into conditions on its own rows, and filters on other entities."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlglot import exp

from apps.core.inputs import parse
from apps.core.refusal import shown
from apps.ontology.filters import Op, RowFilter
from apps.ontology.producers.dbt.artifacts import Typed
from apps.ontology.producers.dbt.draft import cannot
from apps.ontology.producers.dbt.semantics import Model, Semantics
from apps.ontology.producers.dbt.sql import MAX_SQL, enclosed, parsed

# dbt joins at most twice, after the name of the metric's own entity.
MAX_LINKS = 3

_TOO_RICH = "its filter on another model does more than compare one column with constants"
_OPS: dict[type[exp.Expr], Op] = {
    exp.EQ: "eq",
    exp.NEQ: "ne",
    exp.LT: "lt",
    exp.LTE: "lte",
    exp.GT: "gt",
    exp.GTE: "gte",
}


@dataclass(frozen=True)
class _Reference:
    model: Model
    # The joins that lead from the metric's model to this one.
    roles: tuple[str, ...]
    sql: exp.Expr


@dataclass(frozen=True)
class Conditions:
    semantics: Semantics
    model: Model
    # The dimension that `metric_time` stands for.
    time: str

    def translated(self, templates: Iterable[str]) -> tuple[list[exp.Expr], list[RowFilter]]:
        own: list[exp.Expr] = []
        filters: list[RowFilter] = []
        for template in templates:
            tree, references = self._rendered(template)
            for test in tree.flatten() if isinstance(tree, exp.And) else [tree]:
                test = exp.paren(test)
                used = [(column, references.get(column.name)) for column in test.find_all(exp.Column)]
                for column, reference in used:
                    if not reference:
                        raise cannot(f"its filter reads {shown(column.name)} without Dimension() or Entity()")
                    column.replace(enclosed(reference.sql.copy()))
                if far := [reference for _, reference in used if reference and reference.roles]:
                    filters += _filters(test.unnest(), far[0])
                else:
                    own.append(test.unnest())
        return own, filters

    def _rendered(self, template: str) -> tuple[exp.Expr, dict[str, _Reference]]:
        if len(template) > MAX_SQL:
            raise cannot(f"its filter is over {MAX_SQL:,} characters")
        references: dict[str, _Reference] = {}

        def named(call: re.Match[str]) -> str:
            references[name := f"__reference_{len(references)}"] = self._reference(call[1].strip())
            return name

        text = re.sub(r"\{\{-?([^{}]*?)-?\}\}", named, template)
        tree = parsed(text, self.semantics.dialect.sqlglot)
        if references.keys() - {column.name for column in tree.find_all(exp.Column)}:
            raise cannot("its filter has Jinja inside a string or a comment")
        return tree, references

    def _reference(self, call: str) -> _Reference:
        kind, (*links, name), grain = _called(call)
        if name == "metric_time" and not links:
            name = self.time
        found = list(self._reached(self.model, links, (), name, kind))
        # dbt takes a model's own element before one that it would have to join for.
        found = [each for each in found if not each[1]] or found
        if len(found) != 1:
            raise cannot(f"its filter uses {shown(call)}, which is not one column of an entity here")
        model, roles, element = found[0]
        sql = self.semantics.expression(model, element.sql)
        if element.type == "time":
            sql = self._day(model, sql, grain or element.type_params.time_granularity)
        return _Reference(model, roles, sql)

    def _reached(
        self, model: Model, links: list[str], roles: tuple[str, ...], name: str, kind: str
    ) -> Iterator[tuple[Model, tuple[str, ...], Typed]]:
        if not links:
            elements = model.stated.entities if kind == "Entity" else model.stated.dimensions
            yield from ((model, roles, each) for each in elements if each.name == name)
            return
        if model.is_called(links[0]):
            yield from self._reached(model, links[1:], roles, name, kind)
        for role, target in model.links.get(links[0], []):
            yield from self._reached(target, links[1:], (*roles, role), name, kind)

    def _day(self, model: Model, sql: exp.Expr, grain: str) -> exp.Expr:
        """dbt cuts a time to its grain before it compares."""
        attributes = self.semantics.draft.facts.entities[model.entity].attributes
        kind = attributes[sql.name].shape.type if isinstance(sql, exp.Column) else None
        if isinstance(sql, exp.Cast) and sql.to.is_type("date"):
            kind = "date"
        if grain.casefold() != "day" or kind not in ("date", "timestamp"):
            raise cannot("its filter is on a time, and only the day of a date or of a timestamp with no zone carries")
        return sql if kind == "date" else exp.cast(sql, "date")


def _called(call: str) -> tuple[str, list[str], str]:
    """The function, the path with its last name, and any grain."""
    try:
        match ast.parse(call, mode="eval").body:
            case ast.Call(ast.Name("Dimension" | "TimeDimension" | "Entity" as kind), positional, keywords):
                order = ("name", *(["time_granularity_name"] if kind == "TimeDimension" else []), "entity_path")
                given = dict(zip(order, map(ast.literal_eval, positional), strict=False))
                given |= {str(each.arg): ast.literal_eval(each.value) for each in keywords}
                path = [*map(str, given.get("entity_path") or []), *str(given.get("name")).split("__")]
                if len(positional) <= len(order) and given.keys() <= set(order) and len(path) <= MAX_LINKS + 1:
                    return kind, path, str(given.get("time_granularity_name") or "")
    except (SyntaxError, ValueError, TypeError, MemoryError):
        pass
    raise cannot(f"its filter uses {shown(call)}, and only a plain Dimension, TimeDimension or Entity carries")


def _filters(test: exp.Expr, far: _Reference) -> list[RowFilter]:
    attribute = "@".join((far.model.entity, *far.roles)) + f".{far.sql.name}"
    op, value = _compared(test)
    # Here these two keep NULLs, and in SQL they do not.
    tests = [(op, value), ("not_null", None)] if op in ("ne", "not_in") else [(op, value)]
    return [parse(RowFilter, {"attribute": attribute, "op": op, "value": value}) for op, value in tests]


def _compared(test: exp.Expr) -> tuple[Op, object]:
    negated = isinstance(test, exp.Not)
    test = test.this.unnest() if negated else test
    negated ^= bool(test.args.get("negate"))
    if isinstance(test, exp.Column):
        return "eq", not negated
    if isinstance(test.this, exp.Column):
        match test:
            case exp.Is() if isinstance(test.expression, exp.Null):
                return "not_null" if negated else "is_null", None
            case exp.Is() if not negated:
                return "eq", _value(test.expression)
            case exp.In() if test.expressions:
                return "not_in" if negated else "in", [_value(each) for each in test.expressions]
            case exp.Between() if not negated and not test.args.get("symmetric"):
                return "between", [_value(test.args["low"]), _value(test.args["high"])]
            case _ if type(test) in _OPS and not negated:
                return _OPS[type(test)], _value(test.expression)
    raise cannot(_TOO_RICH)


def _value(node: exp.Expr) -> object:
    if isinstance(node, exp.Boolean) or node.is_string:
        return node.this
    if node.is_number:
        return node.sql()
    raise cannot(_TOO_RICH)
