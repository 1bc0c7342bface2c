"""A formula: arithmetic over other metrics, each of which is aggregated at its own grain first."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlglot import exp

from apps.core.refusal import shown, unknown
from apps.ontology.expressions import Expression
from apps.ontology.expressions.additivity import additivity
from apps.ontology.expressions.grammar import (
    AGGREGATES,
    ARITHMETIC,
    CHOICES,
    COMPARISONS,
    LOGIC,
    ROUNDINGS,
    Broken,
    one_expression,
)
from apps.ontology.expressions.rewriting import rewritten
from apps.ontology.expressions.shapes import mark_shapes, shape_of
from apps.ontology.facts import Metric
from apps.warehouse.catalogue import NUMBERS, Shape
from apps.warehouse.dialect import Dialect

# What the statement around a formula must call the window that runs along time.
WINDOW = "along_time"
MAX_NODES = 2000

# What a request may put after a metric's name and a colon.
VARIANTS = {
    "running_total": "running_total({0})",
    "previous": "previous({0})",
    "change": "{0} - previous({0})",
    "growth": "({0} - previous({0})) / abs(previous({0}))",
    "previous_year": "previous_year({0})",
    "change_year": "{0} - previous_year({0})",
    "growth_year": "({0} - previous_year({0})) / abs(previous_year({0}))",
}

_TIMED = ("previous", "previous_year", "running_total")
_SYNTAX = (exp.Paren, exp.Is, exp.Null, exp.Identifier)
_ALLOWED = frozenset(ARITHMETIC + ROUNDINGS + CHOICES + COMPARISONS + LOGIC + _SYNTAX)


@dataclass(frozen=True, order=True, slots=True)
class Lag:
    """How far back: in periods of the request's own time grain, and in years."""

    periods: int = 0
    years: int = 0


NOW = Lag()


@dataclass(frozen=True, order=True, slots=True)
class Term:
    """An aggregate metric, at a time."""

    metric: str
    lag: Lag = NOW


@dataclass(frozen=True, slots=True)
class Formula:
    # For `str.format`, with the name of each term's column. None for an aggregate, which is its one term.
    sql: str | None
    terms: tuple[Term, ...]
    shape: Shape
    additive: bool
    # Whether it needs a time to run along, or to look back from.
    timed: bool = False


def metrics_in(text: str, dialect: Dialect) -> list[str]:
    return sorted({column.name for column in _parse(text, dialect).find_all(exp.Column)})


class Formulas:
    """Spells each metric out in terms of aggregates alone."""

    def __init__(self, metrics: Mapping[str, Metric], aggregates: dict[str, Expression], dialect: Dialect) -> None:
        self.metrics, self.aggregates, self.dialect = metrics, aggregates, dialect

    def of(self, name: str, variant: str | None = None) -> Formula:
        if not variant and (aggregate := self.aggregates.get(name)):
            return Formula(None, (Term(name),), aggregate.shape, aggregate.additive)
        try:
            text = (VARIANTS[variant] if variant else "{0}").format(self.dialect.quote(name))
            return _Expansion(self).formula(text)
        except RecursionError:
            raise Broken("it is nested too deeply. Simplify it") from None


class _Expansion:
    def __init__(self, known: Formulas) -> None:
        self.known, self.dialect = known, known.dialect
        # Each term, by the mark that stands for its column.
        self.terms: dict[str, Term] = {}
        self.nodes = 0

    def formula(self, text: str) -> Formula:
        tree = self._expanded(_parse(text, self.dialect), NOW, ())
        if not self.terms:
            raise Broken("it names no metric. Write one such as revenue / orders")
        mark_shapes(tree, {mark: self.known.aggregates[term.metric].shape for mark, term in self.terms.items()})
        shape, additive = shape_of(tree), self._adds_up(tree)
        if shape.type not in (*NUMBERS, "other"):
            raise Broken("it is a condition, not a measure. Filter on the metric in the request")
        timed = bool(tree.find(exp.Window)) or any(term.lag != NOW for term in self.terms.values())
        sql = rewritten(tree, self.dialect).sql(self.dialect.sqlglot, comments=False)
        return Formula(sql, tuple(self.terms.values()), shape, additive and not timed, timed)

    def _expanded(self, tree: exp.Expr, lag: Lag, within: tuple[str, ...]) -> exp.Expr:
        def expand(node: exp.Expr) -> exp.Expr:
            self.nodes += 1
            if self.nodes > MAX_NODES:
                raise Broken(f"spelled out, it has over {MAX_NODES:,} parts. Simplify it")
            if isinstance(node, exp.Column):
                return self._metric(node.name, lag, within)
            return self._timed(node, lag, within) if isinstance(node, exp.Anonymous) else node

        return exp.Paren(this=tree.transform(expand))

    def _metric(self, name: str, lag: Lag, within: tuple[str, ...]) -> exp.Expr:
        if name in within:
            raise Broken(f"{name} is made of itself: {' -> '.join((*within, name))}")
        if name not in self.known.metrics:
            raise unknown("metric", name, self.known.metrics, code="invalid_metric")
        if not (aggregate := self.known.aggregates.get(name)):
            return self._expanded(_parse(self.known.metrics[name].expr, self.dialect), lag, (*within, name))
        # Of a column of no known type, only a sum is sure to be a number.
        if aggregate.shape.type not in NUMBERS and not aggregate.additive:
            raise Broken(f"{name} is of type {aggregate.shape.type}, and a formula calculates with numbers")
        marks = {term: mark for mark, term in self.terms.items()}
        mark = marks.get(Term(name, lag), f"{{{len(marks)}}}")
        self.terms[mark] = Term(name, lag)
        return exp.column(mark, quoted=True)

    def _timed(self, call: exp.Anonymous, lag: Lag, within: tuple[str, ...]) -> exp.Expr:
        (argument,) = call.expressions
        if call.name.lower() == "previous":
            return self._expanded(argument, replace(lag, periods=lag.periods + 1), within)
        if call.name.lower() == "previous_year":
            return self._expanded(argument, replace(lag, years=lag.years + 1), within)
        if lag.periods:
            raise Broken(
                "a running total cannot be taken a period back, where it would start at another time. "
                "Compare it with the year before; its change from the period before is the metric itself"
            )
        added = self._expanded(argument, lag, within)
        if not self._adds_up(added):
            raise Broken(
                f"a running total of {shown(argument.sql())} would be wrong, since its values do not add up from "
                "period to period. Take it of a sum or a count, and in a + b or a - b put each sum in coalesce(..., 0)"
            )
        return exp.Window(this=exp.Sum(this=added), alias=exp.to_identifier(WINDOW), over="OVER")

    def _adds_up(self, tree: exp.Expr) -> bool:
        return bool(additivity(tree, lambda mark: self.known.aggregates[self.terms[mark].metric].additivity))


def _parse(text: str, dialect: Dialect) -> exp.Expr:
    tree = one_expression(text, dialect.sqlglot)
    for node in tree.walk():
        if isinstance(node, AGGREGATES):
            raise Broken("it aggregates rows, and names no entity. Add `entity`, or write a formula over metrics")
        if not _is_allowed(node):
            raise Broken(f"a formula cannot use {shown(node.sql(dialect.sqlglot))}. Use metrics, numbers and + - * /")
    return tree


def _is_allowed(node: exp.Expr) -> bool:
    match node:
        case exp.Anonymous():
            return node.name.lower() in _TIMED and len(node.expressions) == 1
        case exp.Column():
            return len(node.parts) == 1
        case exp.Literal():
            return node.is_number
        case exp.In():
            return bool(node.expressions)
        case _:
            return type(node) in _ALLOWED
