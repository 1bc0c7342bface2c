"""Reads a metric's expression: an aggregate over the columns of one entity, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from apps.core.refusal import Refusal, nearest, shown
from apps.ontology.facts import Attribute
from apps.warehouse.catalogue import MOMENTS, NUMBERS, Shape, ValueType
from apps.warehouse.engine import Dialect

_SPREADS = (exp.Stddev, exp.StddevPop, exp.StddevSamp, exp.Variance, exp.VariancePop)
_AGGREGATES = (exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Count, *_SPREADS)
_LIKE_THEIR_ARGUMENT = (
    exp.Paren,
    exp.Neg,
    exp.Abs,
    exp.Floor,
    exp.Ceil,
    exp.Sum,
    exp.Min,
    exp.Max,
    exp.Filter,
    exp.Nullif,
)
_CHOICES = (exp.Coalesce, exp.Greatest, exp.Least, exp.Distinct)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Mod)
_CONDITIONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Is, exp.In, exp.Between, exp.Like, exp.ILike)
_LOGIC = (exp.And, exp.Or, exp.Not, exp.Boolean)
_TEXTS = (exp.Lower, exp.Upper, exp.Trim, exp.DPipe)
_SYNTAX = (exp.Identifier, exp.Star, exp.Where, exp.If, exp.DataType, exp.DataTypeParam, exp.Var, exp.Null)
_OTHERS = (exp.Column, exp.Literal, exp.Case, exp.Cast, exp.Div, exp.Round, exp.Length, exp.Extract)
_ALLOWED = frozenset(
    _AGGREGATES + _LIKE_THEIR_ARGUMENT + _CHOICES + _ARITHMETIC + _CONDITIONS + _LOGIC + _TEXTS + _SYNTAX + _OTHERS
)


@dataclass(frozen=True)
class Expression:
    sql: str
    shape: Shape
    reads: list[str]
    # Whether its values over separate groups add up to its value over them all.
    additive: bool
    # Whether it is 0, and not NULL, over no rows.
    counts: bool


def compile_expression(
    text: str, entity: str, attributes: Mapping[str, Attribute], dialect: Dialect, alias: str = "t0"
) -> Expression:
    """The expression in the dialect's SQL, with its columns read from `alias`."""
    try:
        tree = _parsed(text, dialect)
        reads = {_bind(column, entity, attributes, alias) for column in list(tree.find_all(exp.Column))}
        _check_aggregation(tree)
        shapes = _Shapes({name: attributes[name].shape for name in reads})
        shape, additive, counts = shapes.of(tree), _is_additive(tree), isinstance(_core(tree), exp.Count)
        sql = _made_exact(tree, shapes, dialect).sql(dialect.sqlglot, comments=False)
    except RecursionError:
        raise _breaks("it is nested too deeply. Simplify it") from None
    return Expression(sql, shape, sorted(reads), additive, counts)


def _breaks(why: str, suggestions: list[str] | None = None) -> Refusal:
    return Refusal("invalid_metric", f"The expression breaks rule V4: {why}.", suggestions=suggestions or [])


def _parsed(text: str, dialect: Dialect) -> exp.Expr:
    try:
        statements = [each for each in sqlglot.parse(text, dialect.sqlglot) if each]
    except SqlglotError as error:
        place = f" near column {error.errors[0]['col']}" if isinstance(error, ParseError) and error.errors else ""
        raise _breaks(f"it is not valid SQL{place}. Write one such as sum(price * quantity)") from None
    if len(statements) != 1:
        raise _breaks("it must be one SQL expression, such as sum(price * quantity)")
    for node in statements[0].walk():
        if type(node) not in _ALLOWED or (isinstance(node, exp.Cast) and _cast_shape(node).type == "other"):
            raise _breaks(f"a metric cannot use {shown(node.sql(dialect.sqlglot))}. Put that in a warehouse view")
    return exp.Paren(this=statements[0])


def _bind(column: exp.Column, entity: str, attributes: Mapping[str, Attribute], alias: str) -> str:
    qualifier = ".".join(part.name for part in column.parts[:-1])
    if qualifier and qualifier.casefold() != entity.casefold():
        raise _breaks(f"it reads {shown(qualifier)}, and a metric reads only its own entity, {entity}")
    names = [name for name in attributes if name == column.name] or [
        name for name in attributes if name.casefold() == column.name.casefold()
    ]
    if len(names) != 1:
        near = nearest(column.name, attributes)
        raise _breaks(f"{entity} has no attribute {shown(column.name)}. Did you mean {' or '.join(near)}", near)
    column.replace(exp.column(names[0], alias, quoted=True))
    return names[0]


def _check_aggregation(tree: exp.Expr) -> None:
    aggregates = list(tree.find_all(*_AGGREGATES))
    if not aggregates:
        raise _breaks("it has no aggregate. Wrap it in sum, count, avg, min or max")
    if any(aggregate.find_ancestor(*_AGGREGATES, exp.Where) for aggregate in aggregates):
        raise _breaks("one aggregate is inside another. Keep one")
    for aggregate in aggregates:
        # SQLite reads max(a, b) as the greater of the two in each row.
        if (
            aggregate.this is None
            or aggregate.expressions
            or (len(aggregate.this.expressions) > 1 and isinstance(aggregate.this, exp.Distinct))
        ):
            raise _breaks(f"{aggregate.key} takes one argument")
    for column in tree.find_all(exp.Column):
        if not column.find_ancestor(*_AGGREGATES, exp.Where):
            raise _breaks(f"{column.name} is outside any aggregate. Move it inside one")


def _core(node: exp.Expr) -> exp.Expr:
    return _core(node.this) if isinstance(node, exp.Paren | exp.Filter) else node


def _is_additive(node: exp.Expr) -> bool:
    match node := _core(node):
        case exp.Sum() | exp.Count():
            return not isinstance(node.this, exp.Distinct)
        case exp.Add() | exp.Sub():
            return _is_additive(node.this) and _is_additive(node.expression)
        case exp.Mul() | exp.Div():
            return _is_additive(node.this) and node.expression.is_number
        case exp.Coalesce():
            return _is_additive(node.this) and all(each.sql() == "0" for each in node.expressions)
        case _:
            return isinstance(node, exp.Neg) and _is_additive(node.this)


def _made_exact(tree: exp.Expr, shapes: "_Shapes", dialect: Dialect) -> exp.Expr:
    """Sums that do not depend on the order of rows; division that keeps its remainder, and is NULL by zero."""
    # Shapes are read before anything is rewritten, and the deepest nodes are rewritten first.
    nodes = [(node, shapes.of(node.this)) for node in tree.find_all(exp.Sum, exp.Avg, exp.Div, *_SPREADS)]
    for node, shape in reversed(nodes):
        if shape.type not in (*NUMBERS, "other"):
            raise _breaks(f"{node.key} needs a number, and is given a {shape.type}")
        if isinstance(node, exp.Div):
            dividend = dialect.fractional(node.this) if shape.type in ("integer", "decimal") else node.this
            divisor = exp.Nullif(this=node.expression, expression=exp.Literal.number(0))
            node.replace(exp.Div(this=dividend, expression=divisor, typed=True, safe=node.args.get("safe")))
        elif isinstance(node, exp.Sum | exp.Avg):
            node.replace(dialect.exact_sum(node, shape))
    return tree


def _cast_shape(cast: exp.Cast) -> Shape:
    kinds: list[tuple[ValueType, bool]] = [
        ("integer", cast.to.is_type(*exp.DataType.INTEGER_TYPES)),
        ("float", cast.to.is_type(*exp.DataType.FLOAT_TYPES)),
        ("decimal", cast.to.is_type("decimal")),
        ("text", cast.to.is_type(*exp.DataType.TEXT_TYPES)),
        ("date", cast.to.is_type("date")),
        ("timestamp", cast.to.is_type("timestamp")),
    ]
    return Shape(next((kind for kind, matches in kinds if matches), "other"))


@dataclass(frozen=True)
class _Shapes:
    """Works out an expression's type, which decides how its value is summed and how it is written in a reply."""

    columns: dict[str, Shape]

    def of(self, node: exp.Expr) -> Shape:
        match node:
            case exp.Column():
                return self.columns[node.name]
            case exp.Literal():
                digits = len(node.name.partition(".")[2])
                return (
                    Shape("text") if node.is_string else Shape("integer") if node.is_int else Shape("decimal", digits)
                )
            case exp.Cast():
                return _cast_shape(node)
            case exp.Case():
                return self._widest([*(each.args["true"] for each in node.args["ifs"]), node.args.get("default")])
            case _ if isinstance(node, _LIKE_THEIR_ARGUMENT):
                return self.of(node.this)
            case _ if isinstance(node, _CHOICES + _ARITHMETIC):
                return self._combined(node)
            case _ if isinstance(node, (exp.Div, exp.Avg, exp.Round, *_SPREADS)):
                return self._fraction(node)
            case _:
                return Shape(_fixed_type(node))

    def _combined(self, node: exp.Expr) -> Shape:
        operands = list(node.iter_expressions())
        shapes = [self.of(each) for each in operands]
        if isinstance(node, exp.Sub) and all(shape.type in MOMENTS for shape in shapes):
            return Shape("integer" if all(shape.type == "date" for shape in shapes) else "other")
        widest = self._widest(operands)
        if isinstance(node, exp.Mul) and widest.scale is not None:
            return Shape("decimal", sum(shape.scale or 0 for shape in shapes))
        return widest

    def _fraction(self, node: exp.Expr) -> Shape:
        places = node.args.get("decimals")
        widest = self._widest(list(node.iter_expressions()))
        if widest.type not in ("integer", "decimal") or (isinstance(node, exp.Round) and not places):
            return Shape(widest.type)
        return Shape("decimal", int(places.name) if isinstance(places, exp.Literal) and places.is_int else None)

    def _widest(self, nodes: list[exp.Expr | None] | list[exp.Expr]) -> Shape:
        shapes = [self.of(node) for node in nodes if node and not isinstance(node, exp.Null)] or [Shape("other")]
        if not all(shape.type in NUMBERS for shape in shapes):
            return next(shape for shape in shapes if shape.type not in NUMBERS)
        widest = max((shape.type for shape in shapes), key=NUMBERS.index)
        scales = [shape.scale for shape in shapes if shape.type == "decimal"]
        return Shape(widest, max(each or 0 for each in scales) if widest == "decimal" and None not in scales else None)


def _fixed_type(node: exp.Expr) -> ValueType:
    if isinstance(node, exp.Count | exp.Length):
        return "integer"
    if isinstance(node, exp.Extract):
        return "decimal"
    return "boolean" if isinstance(node, _CONDITIONS + _LOGIC) else "text" if isinstance(node, _TEXTS) else "other"
