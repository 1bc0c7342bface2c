"""Reads the SQL that a semantic model or a metric holds."""

from collections.abc import Mapping

from sqlglot import exp
from sqlglot.errors import SqlglotError

from apps.core.refusal import shown
from apps.ontology.expressions.grammar import statements_in
from apps.ontology.expressions.shapes import mark_shapes, shape_of
from apps.ontology.producers.dbt.draft import cannot
from apps.warehouse.catalogue import Shape

MAX_SQL = 5000


def parsed(text: str, dialect: str) -> exp.Expr:
    if len(text) > MAX_SQL:
        raise cannot(f"its SQL is over {MAX_SQL:,} characters")
    tree: exp.Expr | None
    try:
        # The line break ends any comment.
        [tree] = statements_in(f"({text}\n)", dialect)
    except (SqlglotError, ValueError):
        tree = None
    if not isinstance(tree, exp.Paren) or tree.find(exp.Query):
        raise cannot(f"{shown(text)} is not a plain SQL expression")
    return tree.unnest()


def enclosed(node: exp.Expr) -> exp.Expr:
    """Safe to put where a name stood."""
    return node if isinstance(node, exp.Column | exp.Cast | exp.Literal) else exp.paren(node)


def checked_shape(tree: exp.Expr, columns: Mapping[str, Shape]) -> Shape:
    """Refuses a division that dbt's warehouse would truncate, since here it would keep its remainder."""
    mark_shapes(tree, columns)
    for division in tree.find_all(exp.Div):
        if division.args.get("typed") and all(shape_of(each).type == "integer" for each in division.iter_expressions()):
            raise cannot("it divides whole numbers, where dbt can drop the remainder. Multiply one of them by 1.0")
    return shape_of(tree)
