"""A metric's expression: an aggregate over the columns of one entity, and nothing else."""

from dataclasses import dataclass

from sqlglot import exp

from apps.ontology.expressions.additivity import Additivity, additivity
from apps.ontology.expressions.grammar import AGGREGATES, Broken, parse
from apps.ontology.expressions.rewriting import rewritten
from apps.ontology.expressions.shapes import mark_shapes, shape_of
from apps.ontology.facts import Entity
from apps.warehouse.catalogue import Shape
from apps.warehouse.dialect import Dialect

# What the statement around an expression must call the entity's table.
ALIAS = "t0"
# No name or expression can hold it.
SLICE = "\x00"


@dataclass(frozen=True)
class Expression:
    sql: str
    shape: Shape
    reads: list[str]
    additivity: Additivity
    # False where it may have a value over no rows, as a count has.
    null_over_nothing: bool

    @property
    def additive(self) -> bool:
        return self.additivity > Additivity.NONE


def compile_expression(text: str, name: str, entity: Entity, dialect: Dialect, *, sliced: bool = False) -> Expression:
    """If `sliced`, each aggregate takes only the rows that pass a test, for which the SQL has `SLICE`."""
    try:
        tree = parse(text, name, entity.attributes.keys(), ALIAS, dialect.sqlglot)
        reads = sorted({column.name for column in tree.find_all(exp.Column)})
        if sliced:
            _slice(tree)
        mark_shapes(tree, {each: entity.attributes[each].shape for each in reads})
        shape, adds = shape_of(tree), additivity(tree)
        if shape.type == "boolean":
            raise Broken("it is a condition, not a measure. Count the rows: count(*) filter (where ...)")
        null_over_nothing = isinstance(_core(tree), exp.Sum | exp.Avg | exp.Min | exp.Max)
        sql = rewritten(tree, dialect).sql(dialect.sqlglot, comments=False)
    except RecursionError:
        raise Broken("it is nested too deeply. Simplify it") from None
    return Expression(sql, shape, reads, adds, null_over_nothing)


def _slice(tree: exp.Expr) -> None:
    for aggregate in list(tree.find_all(*AGGREGATES)):
        if isinstance(aggregate.parent, exp.Filter):
            where = aggregate.parent.expression
            where.set("this", exp.And(this=exp.Paren(this=where.this), expression=exp.Var(this=SLICE)))
        else:
            aggregate.replace(exp.Filter(this=aggregate.copy(), expression=exp.Where(this=exp.Var(this=SLICE))))


def _core(node: exp.Expr) -> exp.Expr:
    return _core(node.this) if isinstance(node, exp.Paren | exp.Filter) else node
