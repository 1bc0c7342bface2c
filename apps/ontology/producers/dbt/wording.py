"""Carries descriptions and marks of personal data, and says where dbt's catalog differs from the warehouse."""

import re
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from apps.core.refusal import shown
from apps.ontology.producers.dbt.artifacts import BuiltTable, Catalog, Resource
from apps.ontology.producers.dbt.draft import Draft
from apps.ontology.producers.dbt.tables import Tables
from apps.warehouse.catalogue import ValueType

_PERSONAL = re.compile(
    r"(?:(?:is|has|contains)[_ -])?(?:pii|phi|sensitive|personal[_ -]data)(?:$|[:=_. -])", re.IGNORECASE
)
_DENIALS = ("", "false", "no", "none", "0", "[]", "{}")
_TYPES: dict[exp.DType, ValueType] = {
    **dict.fromkeys(exp.DataType.INTEGER_TYPES - {exp.DType.BIT}, "integer"),
    **dict.fromkeys(exp.DataType.FLOAT_TYPES, "float"),
    **dict.fromkeys(exp.DataType.TEXT_TYPES, "text"),
    exp.DType.DECIMAL: "decimal",
    exp.DType.BOOLEAN: "boolean",
    exp.DType.UUID: "uuid",
    exp.DType.DATE: "date",
    exp.DType.TIMESTAMP: "timestamp",
    exp.DType.TIMESTAMPTZ: "timestamptz",
}


def carry_wording(tables: Tables, catalog: Catalog, draft: Draft) -> None:
    for key, entity in tables.entities.items():
        node = tables.nodes[key]
        draft.entities[entity].description = draft.entities[entity].description or node.description
        for column in node.columns.values():
            with draft.carrying(f"The column {shown(column.name)} of {entity}"):
                describe(draft, entity, draft.attribute(entity, column.name), column)
        if _is_personal(node) and not any(map(_is_personal, node.columns.values())):
            draft.skip(f"The mark of personal data on {entity}", "it is on the whole table. Mark the columns")
        if key in catalog:
            _compare(catalog[key], entity, draft)


def describe(draft: Draft, entity: str, attribute: str, resource: Resource) -> None:
    notes = draft.attributes[entity][attribute]
    notes.label = notes.label or resource.label
    notes.description = notes.description or resource.description
    notes.sensitive |= _is_personal(resource)


def _is_personal(resource: Resource) -> bool:
    marks: list[str] = []
    for place in (resource, resource.config):
        marks += [place.tags] if isinstance(place.tags, str) else place.tags
        for key, value in place.meta.items():
            if str(value).casefold() not in _DENIALS:
                marks += [key, str(value)] if "classification" in key or key == "sensitivity" else [key]
    return any(map(_PERSONAL.match, marks))


def _compare(built: BuiltTable, entity: str, draft: Draft) -> None:
    draft.entities[entity].description = draft.entities[entity].description or built.metadata.comment
    attributes, seen = draft.facts.entities[entity].attributes, set()
    for column in built.columns.values():
        with draft.carrying(f"The column {shown(column.name)} of {entity}"):
            seen.add(name := draft.attribute(entity, column.name))
            notes, here = draft.attributes[entity][name], attributes[name].shape.type
            notes.description = notes.description or column.comment
            if here != "other" and _value_type(column.type[:100]) not in ("other", here):
                draft.skip(f"The type {shown(column.type)} of {entity}.{name}", f"in the warehouse it is {here}")
    if unseen := [name for name in attributes if name not in seen]:
        draft.skipped.append(f"dbt's catalog says nothing of these columns of {entity}: {', '.join(unseen)}.")


@lru_cache(maxsize=256)
def _value_type(spelling: str) -> ValueType:
    try:
        return _TYPES.get(exp.DataType.build(spelling, dialect="postgres").this, "other")
    except (SqlglotError, ValueError):
        return "other"
