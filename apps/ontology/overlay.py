"""Makes facts of a catalogue, and lays authored facts over them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from apps.core.refusal import Refusal, at, unknown
from apps.ontology.definition import Layer, Stated, StatedEntity, StatedJoin, StatedMetric, Worded
from apps.ontology.expressions import compile_expression
from apps.ontology.facts import Attribute, Entity, Facts, Join, Metric, fact_id
from apps.ontology.signal import Method, Signal
from apps.warehouse.catalogue import Catalogue, Table
from apps.warehouse.dialect import Dialect

DECLARED = Signal("fk_constraint")


@dataclass(frozen=True)
class Knowledge:
    facts: Facts
    # By `fact_id`, for every entity, join and metric.
    signals: dict[str, Signal]


def overlay(catalogue: Catalogue, authored: Layer, dialect: Dialect) -> Knowledge:
    knowledge = _declared(catalogue)
    for name, entity in authored.entities.items():
        with at("entities", name):
            _lay_entity(knowledge, name, entity)
    laid: dict[str, int] = {}
    for index, join in enumerate(authored.joins):
        with at("joins", index):
            if (first := laid.setdefault(_lay_join(knowledge, join), index)) != index:
                raise Refusal("invalid_input", f"This join is also at joins[{first}]. Keep one.")
    for name, metric in authored.metrics.items():
        with at("metrics", name):
            _lay_metric(knowledge, name, metric, dialect)
    return knowledge


def require_known(what: str, names: Iterable[str], known: Mapping[str, object]) -> None:
    for name in names:
        if name not in known:
            raise unknown(what, name, known)


def _declared(catalogue: Catalogue) -> Knowledge:
    names = _entity_names(catalogue)
    tables = catalogue.by_place()
    joins = {}
    for place, table in tables.items():
        for key in table.foreign_keys:
            columns, target = dict(key.columns), tables.get((key.namespace, key.table))
            # The login may be unable to read the other table, or one of the columns.
            if target and columns.keys() <= table.columns.keys() and set(columns.values()) <= target.columns.keys():
                role = "_".join(columns)
                join = Join(source=names[place], target=names[key.namespace, key.table], columns=columns, role=role)
                joins[join.name] = join
    entities = {names[place]: _entity(table) for place, table in tables.items()}
    facts = Facts(engine=catalogue.engine, entities=entities, joins=joins)
    return Knowledge(facts, dict.fromkeys(facts.ids(), DECLARED))


def _entity_names(catalogue: Catalogue) -> dict[tuple[str, str], str]:
    """A table in the default schema goes by its own name, unless that reads as another table's `schema.table`."""
    qualified = {place: ".".join(place) for place in catalogue.by_place()}
    taken = set(qualified.values())
    return {
        (namespace, table): table if namespace == catalogue.default_namespace and table not in taken else name
        for (namespace, table), name in qualified.items()
    }


def _entity(table: Table) -> Entity:
    readable = set(table.columns).issuperset
    return Entity(
        namespace=table.namespace,
        table=table.name,
        attributes={name: Attribute(shape=shape) for name, shape in table.columns.items()},
        key=table.primary_key if readable(table.primary_key) else [],
        unique=sorted(map(list, {tuple(sorted(columns)) for columns in table.unique if readable(columns)})),
    )


def _lay_entity(knowledge: Knowledge, name: str, authored: StatedEntity) -> None:
    require_known("entity", [name], knowledge.facts.entities)
    entity = knowledge.facts.entities[name]
    for field in ("key", "attributes"):
        with at(field):
            require_known(f"attribute of {name}", getattr(authored, field), entity.attributes)
    worded = {
        each: entity.attributes[each].model_copy(update=_wording(words)) for each, words in authored.attributes.items()
    }
    key = authored.key if authored.key and set(authored.key) != set(entity.key) else entity.key
    changes = {**_wording(authored), "key": key, "attributes": entity.attributes | worded}
    knowledge.facts.entities[name] = entity.model_copy(update=changes)
    knowledge.signals[fact_id("entity", name)] = _signal(authored, declared=key == entity.key)


def _lay_join(knowledge: Knowledge, authored: StatedJoin) -> str:
    """Returns the join's name."""
    entities, joins = knowledge.facts.entities, knowledge.facts.joins
    for field, name, columns in (
        ("from", authored.source, authored.columns.keys()),
        ("to", authored.target, authored.columns.values()),
    ):
        with at(field):
            require_known("entity", [name], entities)
        with at("columns"):
            require_known(f"attribute of {name}", columns, entities[name].attributes)
    if authored.role and "@" in authored.role:
        raise Refusal("invalid_input", "A role cannot hold @, which parts the steps of a path.", path=("role",))
    # In the table's order, since a store may keep a document's keys in any.
    role = "_".join(name for name in entities[authored.source].attributes if name in authored.columns)
    join = Join(source=authored.source, target=authored.target, columns=authored.columns, role=role)
    same = joins.get(join.name)
    joins[join.name] = join.model_copy(update={"role": authored.role or (same or join).role})
    fact = fact_id("join", join.name)
    knowledge.signals[fact] = _signal(authored, declared=same is not None)
    return join.name


def _lay_metric(knowledge: Knowledge, name: str, authored: StatedMetric, dialect: Dialect) -> None:
    if name.startswith("-"):
        raise Refusal("invalid_input", "A metric's name cannot start with -, which means descending order.")
    with at("entity"):
        require_known("entity", [authored.entity], knowledge.facts.entities)
    with at("expr"):
        entity = knowledge.facts.entities[authored.entity]
        reads = compile_expression(authored.expr, authored.entity, entity, dialect).reads
    metric = Metric(entity=authored.entity, expr=authored.expr, reads=reads)
    knowledge.facts.metrics[name] = metric.model_copy(update=_wording(authored))
    knowledge.signals[fact_id("metric", name)] = _signal(authored, declared=False)


def _wording(authored: Worded) -> dict[str, object]:
    return {"label": authored.label, "description": authored.description, "synonyms": sorted(set(authored.synonyms))}


def _signal(authored: Stated, *, declared: bool) -> Signal:
    """Restating what the catalogue declares does not make it authored."""
    default: Method = "fk_constraint" if declared else "manually_authored"
    return Signal(authored.inference_method or default, authored.validation_state or "applied")
