"""Writes an ontology as an Ossie semantic model. What the format has no place for goes in Assay's own extensions."""

import json
from collections import Counter
from collections.abc import Iterator

from apps.evidence.verifier import Json
from apps.ontology.facts import Attribute, Entity, Fact, Facts, Metric, Named
from apps.ontology.ossie.document import VENDOR, VERSION, present
from apps.ontology.ossie.portable import portable_sql, quoted
from apps.warehouse.catalogue import MOMENTS, ValueType

_DATATYPES: dict[ValueType, str] = {
    "integer": "Integer",
    "decimal": "Decimal",
    "float": "Float",
    "boolean": "Boolean",
    "text": "String",
    "uuid": "String",
    "date": "Date",
    "timestamp": "DateTime",
    "timestamptz": "DateTimeTz",
    "time": "Time",
    "other": "Opaque",
}


def to_ossie(name: str, description: str, facts: Facts) -> Json:
    if not facts.entities:
        # The format requires a dataset of every model.
        return {"version": VERSION, "semantic_model": []}
    sql = portable_sql(facts)
    unsaid = {each: _stated(facts.metrics[each]) for each, text in sql.items() if not text}
    model = present(
        name=name,
        description=description,
        datasets=[_dataset(*each) for each in facts.entities.items()],
        relationships=list(_relationships(facts)),
        metrics=[_metric(each, facts.metrics[each], text) for each, text in sql.items() if text],
        custom_extensions=_extension(**_stated(facts, "engine", "concepts", "terms"), metrics=unsaid),
    )
    return {"version": VERSION, "semantic_model": [model]}


def _dataset(name: str, entity: Entity) -> Json:
    return present(
        name=name,
        source=quoted(entity.namespace, entity.table),
        primary_key=list(entity.key),
        unique_keys=[list(each) for each in entity.unique if set(each) != set(entity.key)],
        **_wording(entity),
        fields=[_field(*each) for each in entity.attributes.items()],
        custom_extensions=_extension(label=entity.label),
    )


def _field(name: str, attribute: Attribute) -> Json:
    return present(
        name=name,
        expression=_expression(quoted(name)),
        datatype=_DATATYPES[attribute.shape.type],
        dimension={"is_time": attribute.shape.type in MOMENTS},
        label=attribute.label,
        **_wording(attribute),
        custom_extensions=_extension(codes=attribute.codes, sensitive=attribute.sensitive),
    )


def _relationships(facts: Facts) -> Iterator[Json]:
    pairs, taken = Counter((join.source, join.target) for join in facts.joins.values()), set()
    for _, join in sorted(facts.joins.items()):
        name = f"{join.source}_to_{join.target}" + (f"_by_{join.role}" if pairs[join.source, join.target] > 1 else "")
        while name in taken:
            name += "_"
        taken.add(name)
        yield {
            "name": name,
            "from": join.source,
            "to": join.target,
            "from_columns": list(join.columns),
            "to_columns": list(join.columns.values()),
            "custom_extensions": _extension(role=join.role),
        }


def _metric(name: str, metric: Metric, sql: str) -> Json:
    # With `sql`, an import can tell that the expression has since been edited, and the rest is out of date.
    own = _extension(**_stated(metric, "label", "entity", "expr", "filters", "reads"), sql=sql)
    return present(name=name, expression=_expression(sql), **_wording(metric), custom_extensions=own)


def _expression(sql: str) -> Json:
    return {"dialects": [{"dialect": "ANSI_SQL", "expression": sql}]}


def _wording(fact: Named) -> Json:
    return {"description": fact.description, "ai_context": present(synonyms=list(fact.synonyms))}


def _stated(fact: Fact, *fields: str) -> Json:
    return fact.model_dump(mode="json", exclude_defaults=True, include=set(fields) or None)


def _extension(**values: object) -> list[Json]:
    data = present(**values)
    return [{"vendor_name": VENDOR, "data": json.dumps(data, ensure_ascii=False)}] if data else []
