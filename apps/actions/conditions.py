"""A4: a condition is true or false of one row of the target, as it is (`old`) and as it would be (`new`)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from apps.actions.content import Breach
from apps.actions.manifest import Manifest
from apps.ontology.expressions.grammar import AGGREGATES, Broken, attribute_of, one_expression, require_allowed
from apps.ontology.expressions.rewriting import rewritten
from apps.ontology.expressions.shapes import mark_shapes, shape_of
from apps.ontology.facts import Entity
from apps.warehouse.catalogue import Shape, ValueType
from apps.warehouse.dialect import Dialect

Side = Literal["old", "new"]

_EXAMPLE = "status <> 'closed' or new.price <= old.price * 2"
# It stands on both sides of each column's number in the SQL, and no name or literal can hold it.
_MARK = "\x00"
_CLOCKS: dict[type[exp.Expr], ValueType] = {
    exp.CurrentDate: "date",
    exp.CurrentTimestamp: "timestamptz",
    exp.Interval: "other",
}


@dataclass(frozen=True)
class Condition:
    text: str
    reads: list[tuple[Side, str]]
    pieces: list[str]

    def sql(self, column: Callable[[Side, str], str]) -> str:
        spelled = (column(*self.reads[int(each)]) if at % 2 and each else each for at, each in enumerate(self.pieces))
        return "".join(spelled)


def compile_condition(index: int, manifest: Manifest, target: Entity, dialect: Dialect) -> Condition:
    text = manifest.conditions[index]
    try:
        tree = one_expression(text, dialect.sqlglot, _EXAMPLE)
        clocks = _take_out_clocks(tree, dialect)
        require_allowed(tree, dialect.sqlglot)
        if tree.find(*AGGREGATES):
            raise Broken("it has an aggregate, and may read only the row that is being changed")
        columns = [column for column in tree.find_all(exp.Column) if column.name not in clocks]
        reads = [_read(column, manifest, target) for column in columns]
        for number, column in enumerate(columns):
            column.replace(exp.column(f"{_MARK}{number}{_MARK}", quoted=False))
        shapes = {f"{_MARK}{number}{_MARK}": target.attributes[name].shape for number, (_, name) in enumerate(reads)}
        mark_shapes(tree, shapes | clocks)
        if shape_of(tree).type != "boolean":
            raise Broken(f"it is not true or false. Write one such as {_EXAMPLE}")
        sql = rewritten(tree, dialect).sql(dialect.sqlglot, comments=False)
    except (Broken, RecursionError) as error:
        why = error.why if isinstance(error, Broken) else "it is nested too deeply. Simplify it"
        raise Breach("A4", f"in condition {index + 1}, {why}", "conditions", index) from None
    return Condition(text, reads, sql.split(_MARK))


def _take_out_clocks(tree: exp.Expr, dialect: Dialect) -> dict[str, Shape]:
    """Puts in place of each a column that is spelled as it was, since a metric's grammar has no clock and no span."""
    shapes = {}
    for node in list(tree.find_all(*_CLOCKS)):
        is_a_span = (
            isinstance(node, exp.Interval) and isinstance(node.this, exp.Literal) and node.text("unit").isalpha()
        )
        if is_a_span or not any(node.iter_expressions()):
            # The marks are read as nothing, and keep it from passing for an attribute's name.
            name = f"{node.sql(dialect.sqlglot, comments=False)}{_MARK}{_MARK}"
            shapes[name] = Shape(_CLOCKS[type(node)])
            node.replace(exp.column(name, quoted=False))
    return shapes


def _read(column: exp.Column, manifest: Manifest, target: Entity) -> tuple[Side, str]:
    side = column.table.casefold() if len(column.parts) == 2 else ""
    name = attribute_of(
        exp.column(column.name) if side in ("old", "new") else column, manifest.entity, target.attributes
    )
    if manifest.operation == "insert":
        if side == "old" or name not in (*manifest.attributes, *target.key):
            raise Broken(f"it reads {column.sql()}, which an insert does not give. Use its key and its attributes")
        return "new", name
    if side == "new" and manifest.operation == "delete":
        raise Broken(f"it reads new.{name}, and a delete leaves no row. Write {name}")
    if side not in ("old", "new") and name in manifest.attributes:
        raise Broken(f"the action changes {name}. Write old.{name} for what it is, or new.{name} for what it would be")
    return "new" if side == "new" else "old", name
