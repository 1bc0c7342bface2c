"""Whether a measure's values over separate groups add up to its value over them all."""

from collections.abc import Callable
from enum import IntEnum

from sqlglot import exp


class Additivity(IntEnum):
    NONE = 0
    # As a sum does. But in `a - b`, a group that has no `b` is NULL and loses its `a`, so that does not add up.
    NULLABLE = 1
    # As a count does, which is never NULL.
    FULL = 2


def additivity(tree: exp.Expr, of_column: Callable[[str], Additivity] = lambda _: Additivity.NONE) -> Additivity:
    def of(node: exp.Expr) -> Additivity:
        match node:
            case exp.Column():
                return of_column(node.name)
            case exp.Sum() | exp.Count() if not isinstance(node.this, exp.Distinct):
                return Additivity.FULL if isinstance(node, exp.Count) else Additivity.NULLABLE
            case exp.Add() | exp.Sub() if of(node.this) == of(node.expression) == Additivity.FULL:
                return Additivity.FULL
            case exp.Coalesce() if node.expressions and all(each.sql() == "0" for each in node.expressions):
                return Additivity.FULL if of(node.this) else Additivity.NONE
            case exp.Mul() if node.this.is_number:
                return of(node.expression)
            case exp.Mul() | exp.Div() if node.expression.is_number:
                return of(node.this)
            case _:
                return of(node.this) if isinstance(node, exp.Paren | exp.Filter | exp.Neg) else Additivity.NONE

    return of(tree)
