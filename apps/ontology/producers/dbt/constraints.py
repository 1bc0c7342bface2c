"""Carries what data tests and constraints assert: keys, joins and codes."""

from collections import Counter, defaultdict
from typing import Any

from pydantic import AliasChoices, Field

from apps.core.inputs import parse
from apps.core.refusal import shown
from apps.ontology.filters import Written
from apps.ontology.producers.dbt.artifacts import Constraint, Manifest, Node, Part
from apps.ontology.producers.dbt.draft import Claim, Draft, cannot
from apps.ontology.producers.dbt.tables import Tables

_UNIQUENESS = ("unique", "unique_combination_of_columns")
_CARRIED = (*_UNIQUENESS, "not_null", "relationships", "accepted_values")


class _Arguments(Part):
    column_name: str = Field("", validation_alias=AliasChoices("column_name", "arg"))
    combination_of_columns: list[str] = []
    to: str = ""
    field: str = ""
    values: list[Written | None] = []
    quote: bool = True
    where: str = ""


def carry_constraints(manifest: Manifest, tables: Tables, draft: Draft) -> None:
    filled: dict[str, set[str]] = defaultdict(set)
    declared = [(entity, each) for key, entity in tables.entities.items() for each in _declared(tables.nodes[key])]
    # A foreign key that names no columns means the other table's key, so those come last.
    for entity, constraint in sorted(declared, key=lambda each: each[1].type == "foreign_key"):
        what = f"The {constraint.type[:20]} constraint on {shown(', '.join(constraint.columns))} of {entity}"
        with draft.carrying(what):
            _carry_constraint(what, constraint, entity, tables, draft, filled[entity])
    others: Counter[str] = Counter()
    for _, test in sorted(manifest.nodes.items()):
        if test.test_metadata and (tested := tables.entities.get(_subject(test, tables))):
            if test.test_metadata.name not in _CARRIED:
                others[test.test_metadata.name] += 1
                continue
            with draft.carrying(test.title):
                _carry_test(test.test_metadata.name, test, tested, tables, draft, filled[tested])
    for kind, count in sorted(others.items()):
        draft.skip(f"Every {shown(kind)} test ({count})", "that kind states no key, join or codes for a whole table")
    for entity, columns in filled.items():
        draft.unique[entity] += [(Claim.UNIQUE_NOT_NULL, key) for _, key in draft.unique[entity] if columns >= {*key}]
    _carry_inferred_keys(manifest, tables, draft)


def _declared(node: Node) -> list[Constraint]:
    columns = node.columns.values()
    own = [each.model_copy(update={"columns": [column.name]}) for column in columns for each in column.constraints]
    return [*node.constraints, *own]


def _carry_constraint(
    what: str, constraint: Constraint, entity: str, tables: Tables, draft: Draft, filled: set[str]
) -> None:
    match constraint.type:
        case "primary_key":
            draft.claim(Claim.PRIMARY_KEY, entity, constraint.columns)
        case "unique":
            draft.claim(Claim.UNIQUE, entity, constraint.columns)
        case "not_null":
            filled.update(draft.attribute(entity, column) for column in constraint.columns)
        case "foreign_key":
            table, _, listed = constraint.expression.partition("(")
            target = tables.referred(constraint.to or table)
            to = constraint.to_columns or (listed.partition(")")[0].split(",") if listed else draft.key(target))
            draft.join(what, entity, constraint.columns, target, to)
        case _:
            raise cannot("it states no key or join")


def _subject(test: Node, tables: Tables) -> str:
    """The id of the node under test. dbt attaches no test to a source."""
    if len(test.depends_on.nodes) == 1 and not test.attached_node:
        return test.depends_on.nodes[0]
    return test.attached_node or tables.node_called(str(_arguments(test).get("model")), test.depends_on.nodes)


def _arguments(test: Node) -> dict[str, Any]:
    given = test.test_metadata.arguments if test.test_metadata else {}
    return given | nested if isinstance(nested := given.get("arguments"), dict) else given


def _carry_test(kind: str, test: Node, entity: str, tables: Tables, draft: Draft, filled: set[str]) -> None:
    given = parse(_Arguments, _arguments(test))
    if not test.config.enabled:
        raise cannot("it is disabled")
    if test.config.where or given.where:
        raise cannot("it has a `where`, so it holds for only some rows")
    match kind:
        case "unique":
            draft.claim(Claim.UNIQUE, entity, [given.column_name])
        case "unique_combination_of_columns":
            draft.claim(Claim.COMBINATION, entity, given.combination_of_columns)
        case "not_null":
            filled.add(draft.attribute(entity, given.column_name))
        case "relationships":
            target = tables.referred(given.to, test.depends_on.nodes)
            draft.join(test.title, entity, [given.column_name], target, [given.field])
        case _:
            values = (each if given.quote else each.strip("'") for each in given.values if each is not None)
            draft.attributes[entity][draft.attribute(entity, given.column_name)].codes = dict.fromkeys(values, "")


def _carry_inferred_keys(manifest: Manifest, tables: Tables, draft: Draft) -> None:
    """dbt fills `primary_key` from disabled and partial tests too, and pools columns that are each unique alone.

    So where a model has such tests, the field counts only if one that was carried bears it out.
    """
    tests = [*manifest.nodes.values(), *(node for versions in manifest.disabled.values() for node in versions)]
    tested = {_subject(each, tables) for each in tests if each.test_metadata and each.test_metadata.name in _UNIQUENESS}
    for key, entity in tables.entities.items():
        if columns := tables.nodes[key].primary_key:
            with draft.carrying(f"The primary key of {entity}"):
                attributes = {draft.attribute(entity, column) for column in columns}
                if key not in tested or any(attributes == set(each) for _, each in draft.unique[entity]):
                    draft.claim(Claim.INFERRED_BY_DBT, entity, columns)
