"""What an expression may say. Anything that is not listed here is refused."""

from collections.abc import Collection, Iterable

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from apps.core.refusal import Refusal, nearest, shown

SPREADS = (exp.Stddev, exp.StddevPop, exp.StddevSamp, exp.Variance, exp.VariancePop)
AGGREGATES = (exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Count, *SPREADS)
ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
ROUNDINGS = (exp.Neg, exp.Abs, exp.Floor, exp.Ceil, exp.Round)
CHOICES = (exp.Coalesce, exp.Greatest, exp.Least, exp.Nullif, exp.Case, exp.If)
COMPARISONS = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.In, exp.Between)
TESTS = (*COMPARISONS, exp.Is, exp.Like, exp.ILike)
LOGIC = (exp.And, exp.Or, exp.Not, exp.Boolean)
TEXTS = (exp.Lower, exp.Upper, exp.Trim, exp.DPipe)
_VALUES = (exp.Column, exp.Literal, exp.Null, exp.Cast, exp.Length, exp.Extract)
_SYNTAX = (exp.Paren, exp.Distinct, exp.Filter, exp.Where, exp.Identifier, exp.DataType, exp.DataTypeParam)
_ALLOWED = frozenset(AGGREGATES + ARITHMETIC + ROUNDINGS + CHOICES + TESTS + LOGIC + TEXTS + _VALUES + _SYNTAX)


class Broken(Refusal):
    """`in_a_view` says that a warehouse view could do what the expression cannot."""

    def __init__(self, why: str, suggestions: Iterable[str] = (), *, in_a_view: bool = False) -> None:
        message = f"The expression breaks rule V4: {why}.{' Put that in a warehouse view.' * in_a_view}"
        super().__init__("invalid_metric", message, suggestions=suggestions)
        self.why = why


def statements_in(text: str, dialect: str) -> list[exp.Expr]:
    """Some nestings make the parser backtrack for an exponential time, so the nodes that it may try are limited."""
    return [each for each in sqlglot.parse(text, dialect, max_nodes=2 * len(text) + 100) if each]


def one_expression(text: str, dialect: str, example: str = "sum(price * quantity)") -> exp.Expr:
    try:
        statements = statements_in(text, dialect)
    except RecursionError:
        raise Broken("it is nested too deeply. Simplify it") from None
    except SqlglotError as error:
        place = f" near column {error.errors[0]['col']}" if isinstance(error, ParseError) and error.errors else ""
        raise Broken(f"it is not valid SQL{place}. Write one such as {example}") from None
    if len(statements) != 1:
        raise Broken(f"it must be one SQL expression, such as {example}")
    return exp.Paren(this=statements[0])


def parse(text: str, entity: str, attributes: Collection[str], alias: str, dialect: str) -> exp.Expr:
    """The expression's tree, with each column spelled as its attribute is and read from `alias`."""
    tree = one_expression(text, dialect)
    require_allowed(tree, dialect)
    for column in list(tree.find_all(exp.Column)):
        column.replace(exp.column(attribute_of(column, entity, attributes), alias, quoted=True))
    _check_aggregation(tree)
    return tree


def require_allowed(tree: exp.Expr, dialect: str) -> None:
    for node in tree.walk():
        if not _is_allowed(node):
            raise Broken(f"it cannot use {shown(node.sql(dialect))}", in_a_view=True)


def _is_allowed(node: exp.Expr) -> bool:
    match node:
        case exp.Var():
            # It is written out unquoted, however it was given.
            return isinstance(node.parent, exp.Extract) and node.name.isalpha()
        case exp.Star():
            return isinstance(node.parent, exp.Count)
        case exp.Filter():
            return isinstance(node.this, AGGREGATES)
        case exp.In():
            return bool(node.expressions)
        case _:
            return type(node) in _ALLOWED


def attribute_of(column: exp.Column, entity: str, attributes: Collection[str]) -> str:
    qualifier = ".".join(part.name for part in column.parts[:-1])
    if qualifier and qualifier.casefold() != entity.casefold():
        raise Broken(f"it reads {shown(qualifier)}, and may read only its own entity, {entity}")
    if column.name in attributes:
        return column.name
    names = [name for name in attributes if name.casefold() == column.name.casefold()]
    if len(names) != 1:
        near = names or nearest(column.name, attributes)
        fix = f"Use {' or '.join(near)}" if len(near) <= 3 else f"Use one such as {', '.join(near)}"
        raise Broken(f"{entity} has no attribute {shown(column.name)}. {fix}", near)
    return names[0]


def _check_aggregation(tree: exp.Expr) -> None:
    aggregates = list(tree.find_all(*AGGREGATES))
    if not aggregates:
        raise Broken("it has no aggregate. Wrap it in sum, count, avg, min or max; a formula takes no `entity`")
    for aggregate in aggregates:
        if aggregate.find_ancestor(*AGGREGATES, exp.Where):
            raise Broken("one aggregate is inside another. Keep one")
        # SQLite reads max(a, b) as the greater of the two in each row.
        first = aggregate.this
        if first is None or aggregate.expressions or (isinstance(first, exp.Distinct) and len(first.expressions) != 1):
            raise Broken(f"{aggregate.key} takes one argument")
    for column in tree.find_all(exp.Column):
        if not column.find_ancestor(*AGGREGATES, exp.Where):
            raise Broken(f"{column.name} is outside any aggregate. Move it inside one")
