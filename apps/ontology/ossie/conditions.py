"""Takes an aggregate's tests of other datasets out of its expression, and makes filters of them."""

from collections.abc import Iterator, Mapping

from sqlglot import exp

from apps.core.inputs import parse
from apps.core.refusal import shown
from apps.ontology.filters import RowFilter
from apps.ontology.ossie.draft import because
from apps.ontology.ossie.portable import COMPARISONS

_OPS: dict[type[exp.Expr], str] = {kind: op for op, kind in COMPARISONS.items()} | {
    exp.In: "in",
    exp.Between: "between",
}


def lift_filters(aggregate: exp.Expr, others: Mapping[str, str]) -> tuple[RowFilter, ...]:
    """`others` has the entity of each dataset to be taken out."""

    def is_foreign(tree: exp.Expr) -> bool:
        return any(node.meta.get("dataset") in others for node in tree.walk())

    filters: list[RowFilter] = []
    value = aggregate.this.expressions[0] if isinstance(aggregate.this, exp.Distinct) else aggregate.this
    # With no ELSE, a row that fails gives NULL, which an aggregate passes over as it does a row filtered out.
    while isinstance(value, exp.Case) and not value.this and len(value.args["ifs"]) == 1 and _has_no_else(value):
        [branch] = value.args["ifs"]
        condition = branch.this.unnest()
        tests = list(condition.flatten()) if isinstance(condition, exp.And) else [condition]
        filters += [each for test in tests if is_foreign(test) for each in _filters(test, others)]
        if own := [test for test in tests if not is_foreign(test)]:
            branch.set("this", exp.and_(*own))
            value = branch.args["true"]
        else:
            value = value.replace(branch.args["true"])
    if is_foreign(aggregate):
        raise because("one aggregate mixes the columns of several datasets. Join them in a warehouse view")
    return tuple(filters)


def _has_no_else(case: exp.Case) -> bool:
    return isinstance(case.args.get("default") or exp.null(), exp.Null)


def _filters(test: exp.Expr, others: Mapping[str, str]) -> Iterator[RowFilter]:
    column, *operands = [*test.iter_expressions()] or [test]
    plain = all(each.is_string or each.is_number or isinstance(each, exp.Boolean) for each in operands)
    # A filter takes a date to mean that whole day, where SQL takes it to mean midnight.
    if type(test) not in _OPS or not plain or not isinstance(column, exp.Column) or _is_timestamp(column):
        raise because(f"{shown(test.sql())} tests another dataset in a way that a filter cannot")
    attribute, op = f"{others[column.meta['dataset']]}.{column.name}", _OPS[type(test)]
    values = [each.name if each.is_string else each.sql().lower() for each in operands]
    yield parse(RowFilter, {"attribute": attribute, "op": op, "value": values[0] if op in COMPARISONS else values})
    if op == "ne":
        yield RowFilter(attribute=attribute, op="not_null")


def _is_timestamp(column: exp.Column) -> bool:
    return column.meta["shape"].type in ("timestamp", "timestamptz")
