"""Reads Ossie files as facts about the entities that an ontology already has."""

from collections.abc import Sequence

from pydantic import BaseModel
from sqlglot import exp

from apps.core.inputs import parse
from apps.core.refusal import Refusal, shown
from apps.evidence.verifier import Json
from apps.ontology.definition import Proposal, StatedAttribute, StatedEntity, StatedJoin, StatedTopic
from apps.ontology.facts import Facts, Metric, Topic
from apps.ontology.ossie.concepts import Glossary
from apps.ontology.ossie.datasets import Bound, bind
from apps.ontology.ossie.document import VENDOR, DatasetField, Model, Relationship, present, read
from apps.ontology.ossie.draft import Draft, Names, because, keep
from apps.ontology.ossie.metrics import carry_metrics
from apps.warehouse.catalogue import MOMENTS

_OWN_WORDS = "an import leaves the ontology's own description as it is"


class _Exported(BaseModel):
    """Assay's extension of a model."""

    engine: str = ""
    metrics: dict[str, Metric] = {}
    concepts: dict[str, Topic] = {}
    terms: dict[str, Topic] = {}


def from_ossie(files: Sequence[tuple[str, bytes]], facts: Facts) -> Proposal:
    draft = Draft(facts)
    for name, file in read(files):
        draft.unworded(name, file, _OWN_WORDS)
        for model in file.semantic_model:
            _carry_model(model, draft)
        glossary = Glossary(file, draft)
        for mapping in file.ontology_mappings:
            draft.unworded(f"mapping {shown(mapping.name)}", mapping, _OWN_WORDS)
            glossary.map(mapping.concept_mappings, _carry_model(mapping.semantic_model, draft))
        glossary.carry(name)
    return draft.proposal()


def _carry_model(model: Model, draft: Draft) -> Names[Bound]:
    what = f"model {shown(model.name)}"
    worded = model
    if model.view_filter:
        draft.skip(
            f"The 'DATABRICKS' extension of {what}", "its filter goes into each metric, and limits no other read"
        )
        others = [each for each in model.custom_extensions if each.vendor_name.upper() != "DATABRICKS"]
        worded = model.model_copy(update={"custom_extensions": others})
    draft.unworded(what, worded, _OWN_WORDS)
    exported = _Exported()
    with draft.trying(f"The {VENDOR} extension of {what}"):
        exported = parse(_Exported, model.extension(VENDOR))

    datasets = bind(model, draft)
    for bound in datasets.values():
        if bound.found:
            _carry_dataset(bound, draft)
    for relationship in model.relationships:
        with draft.trying(f"Relationship {shown(relationship.name)}"):
            _carry_relationship(relationship, datasets, draft)

    unedited = exported.engine == draft.facts.engine and all(map(_is_unedited, datasets.values()))
    for name in () if unedited else exported.metrics:
        draft.skip(f"Metric {shown(name)}", "it has no standard SQL, and is for other tables or another engine")
    carry_metrics(model, datasets, draft, exported.metrics if unedited else None)
    for kind, topics, kept in (("Concept", exported.concepts, draft.concepts), ("Term", exported.terms, draft.terms)):
        for name, topic in topics.items():
            with draft.trying(f"{kind} {shown(name)}"):
                keep(kept, name, parse(StatedTopic, topic.model_dump()))
    return datasets


def _is_unedited(bound: Bound) -> bool:
    """Whether its names are still those of its entity and columns, which Assay's extensions use."""
    try:
        renamed = any(bound.column(name) != name for name in bound.fields if name in bound.columns)
    except Refusal:
        return False
    return not bound.found or (bound.name == bound.entity and not renamed)


def _carry_dataset(bound: Bound, draft: Draft) -> None:
    what, dataset = f"dataset {shown(bound.name)}", bound.dataset
    entity = draft.entities.get(bound.entity, StatedEntity())
    key, attributes = _key(bound, entity.key, draft), dict(entity.attributes)
    with draft.trying(f"The name and wording of {what}"):
        if bound.main is not bound:
            raise because(f"it is one role of {bound.entity}, which its joins tell from the others")
        stated = draft.wording(what, dataset) | {"label": dataset.extension(VENDOR).get("label")}
        entity = parse(StatedEntity, _merged(entity, stated, bound.name, bound.entity))
    for field in dataset.fields:
        with draft.trying(f"Field {shown(f'{bound.name}.{field.name}')}"):
            column, stated = _attribute(bound, field, draft)
            if merged := _merged(attributes.get(column, StatedAttribute()), stated, field.name, column):
                attributes[column] = parse(StatedAttribute, merged)
    draft.entities[bound.entity] = entity.model_copy(update={"key": key, "attributes": attributes})


def _key(bound: Bound, key: list[str], draft: Draft) -> list[str]:
    """The primary key or, where the entity would have none, the first unique key."""
    entity, dataset = draft.facts.entities[bound.entity], bound.dataset
    for names in filter(None, (dataset.primary_key, *dataset.unique_keys)):
        with draft.trying(f"The key {shown(', '.join(names))} of dataset {shown(bound.name)}"):
            columns = list(dict.fromkeys(map(bound.column, names)))
            if not key and (names is dataset.primary_key or not entity.key or set(columns) == set(entity.key)):
                key = columns
            elif set(columns) != set(key or entity.key) and not entity.enforces_unique(columns):
                raise because("an entity has one key, and the warehouse does not enforce this other one")
    return key


def _attribute(bound: Bound, field: DatasetField, draft: Draft) -> tuple[str, Json]:
    what = f"field {shown(f'{bound.name}.{field.name}')}"
    if bound.fields[field.name] is not field:
        raise because("an earlier one has the same name")
    if not isinstance(value := bound.value(field.name), exp.Column):
        raise because("it is computed, and an attribute is a column; a metric that reads it has it written out")
    known, own = draft.facts.entities[bound.entity].attributes[value.name], field.extension(VENDOR)
    if field.dimension.is_time and known.shape.type not in MOMENTS:
        draft.skip(f"The time role of {what}", f"a column of type {known.shape.type} cannot be grouped by period")
    # A file can tag a column as sensitive, and cannot lift the tag.
    tags = {"codes": own.get("codes"), "sensitive": own.get("sensitive") is True}
    return value.name, draft.wording(what, field) | {"label": field.label} | tags


def _merged(earlier: StatedEntity | StatedAttribute, later: Json, their_name: str, our_name: str) -> Json:
    """The first to state a thing holds. Synonyms add up, and the file's own name for the thing is one."""
    names = [] if their_name.casefold() == our_name.casefold() else [their_name]
    synonyms = list(dict.fromkeys([*earlier.synonyms, *later["synonyms"], *names]))
    return present(**later | present(**dict(earlier)) | {"synonyms": synonyms})


def _carry_relationship(relationship: Relationship, datasets: Names[Bound], draft: Draft) -> None:
    ends = []
    for name, names in (
        (relationship.source, relationship.from_columns),
        (relationship.target, relationship.to_columns),
    ):
        if not (bound := datasets.find(name)):
            raise because(f"the model has no dataset {shown(name)}")
        ends.append((bound.entity, [bound.column(each) for each in names]))
    (source, starts), (target, finishes) = ends
    if not starts or not len(starts) == len(set(starts)) == len(finishes):
        raise because("its from_columns and to_columns do not pair off")
    if (source, starts) == (target, finishes):
        raise because(f"it joins each row of {source} to itself")
    columns, role = dict(zip(starts, finishes, strict=True)), relationship.extension(VENDOR).get("role")
    draft.add_join(
        parse(StatedJoin, {"from": source, "to": target, "columns": columns, "role": role}), relationship.name
    )
    draft.unworded(f"relationship {shown(relationship.name)}", relationship, "a join has only a role")
