"""Writes an ontology's or a product's facts as a data contract, in the Open Data Contract Standard."""

import hashlib
import re
from collections.abc import Iterable
from uuid import NAMESPACE_URL, uuid5

from apps.evidence.verifier import Json
from apps.ontology.facts import Entity, Facts, Join, Named
from apps.ontology.ossie.document import present
from apps.ontology.ossie.portable import portable_sql
from apps.warehouse.catalogue import ValueType

_TYPES: dict[ValueType, tuple[str | None, Json]] = {
    "integer": ("integer", {}),
    "decimal": ("number", {}),
    "float": ("number", {}),
    "boolean": ("boolean", {}),
    "text": ("string", {}),
    "uuid": ("string", {"format": "uuid"}),
    "date": ("date", {}),
    "timestamp": ("timestamp", {"timezone": False}),
    "timestamptz": ("timestamp", {"timezone": True}),
    "time": ("time", {}),
    "other": (None, {}),
}


def to_odcs(name: str, description: str, facts: Facts, *, version: str, status: str, owner: str | None) -> Json:
    joins: dict[str, list[Join]] = {}
    for _, join in sorted(facts.joins.items()):
        joins.setdefault(join.source, []).append(join)
    content, sql = facts.content(), portable_sql(facts)
    metrics = [
        {"name": each, **metric, **present(sql=sql[each])} for each, metric in content.get("metrics", {}).items()
    ]
    return {
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        # The same for every version, as the standard asks.
        "id": str(uuid5(NAMESPACE_URL, f"assay:{name}")),
        "name": name,
        "version": version,
        "status": status,
    } | present(
        description=present(purpose=description),
        team=owner and {"members": [{"username": owner, "role": "Owner"}]},
        schema=[_object(each, entity, joins.get(each, [])) for each, entity in facts.entities.items()],
        customProperties=_custom(metrics=metrics, concepts=content.get("concepts"), terms=content.get("terms")),
    )


def _object(name: str, entity: Entity, joins: list[Join]) -> Json:
    return present(
        **_element(name, entity),
        logicalType="object",
        physicalName=entity.table,
        physicalType="table" if entity.self_contained else None,
        properties=[_property(each, entity) for each in entity.attributes],
        relationships=[_relationship(join) for join in joins],
        quality=[_uniqueness(columns) for columns in _unique_sets(entity) if len(columns) > 1],
        customProperties=_custom(schema=entity.namespace, synonyms=list(entity.synonyms)),
    )


def _property(name: str, entity: Entity) -> Json:
    attribute, in_key = entity.attributes[name], name in entity.key
    kind, options = _TYPES[attribute.shape.type]
    return present(
        **_element(name, attribute),
        logicalType=kind,
        logicalTypeOptions=dict(options),
        primaryKey=in_key,
        primaryKeyPosition=in_key and entity.key.index(name) + 1,
        required=in_key,
        unique=[name] in (entity.key, *entity.unique),
        classification=attribute.sensitive and "restricted",
        # Not a rule on valid values, since an author may explain only some of them.
        customProperties=_custom(codes=dict(attribute.codes), synonyms=list(attribute.synonyms)),
    )


def _element(name: str, fact: Named) -> Json:
    return {"id": _id(name), "name": name, "businessName": fact.label, "description": fact.description}


def _id(name: str) -> str:
    """An id takes few characters. A digest keeps apart the names that differ only in the others."""
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return name if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _relationship(join: Join) -> Json:
    def references(entity: str, attributes: Iterable[str]) -> str | list[str]:
        paths = [f"schema/{_id(entity)}/properties/{_id(each)}" for each in attributes]
        return paths if len(paths) > 1 else paths[0]

    return {
        "type": "foreignKey",
        "from": references(join.source, join.columns),
        "to": references(join.target, join.columns.values()),
        "customProperties": _custom(role=join.role, cardinality="many-to-one"),
    }


def _unique_sets(entity: Entity) -> list[list[str]]:
    sets = {frozenset(columns): list(columns) for columns in (*entity.unique, entity.key)}
    return [columns for columns in sets.values() if entity.attributes.keys() >= set(columns)]


def _uniqueness(columns: list[str]) -> Json:
    rule = {"type": "library", "metric": "duplicateValues", "dimension": "uniqueness"}
    return rule | {"arguments": {"properties": columns}, "mustBe": 0}


def _custom(**values: object) -> list[Json]:
    return [{"property": name, "value": value} for name, value in present(**values).items()]
