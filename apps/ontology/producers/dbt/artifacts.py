"""The parts of manifest.json and catalog.json that are read. Every other key is ignored."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, AliasPath, BaseModel, ConfigDict, Field, model_validator

from apps.core.inputs import parse, parse_json
from apps.core.refusal import Refusal, shown

MAX_BYTES = 250_000_000

# Cut to what a fact can hold, since a long docs block is no reason to lose a model.
Words = Annotated[str, AfterValidator(lambda text: text.replace("\x00", "").strip()[:10_000])]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None}


class Marked(Part):
    meta: dict[str, Any] = {}
    tags: list[str] | str = []


class Config(Marked):
    enabled: bool = True
    materialized: str = ""
    where: str = ""


class Resource(Marked):
    name: str
    resource_type: str = "node"
    label: Words = ""
    description: Words = ""
    config: Config = Config()

    @property
    def title(self) -> str:
        return f"The {self.resource_type.replace('_', ' ')[:20]} {shown(self.name)}"


class Constraint(Part):
    type: str
    columns: list[str] = []
    to: str = ""
    to_columns: list[str] = []
    # Before `to`, a foreign key was written here as `schema.table (columns)`.
    expression: str = ""


class Column(Resource):
    constraints: list[Constraint] = []


class Dependencies(Part):
    nodes: list[str] = []


class GenericTest(Part):
    name: str
    arguments: dict[str, Any] = Field({}, validation_alias=AliasPath("kwargs"))


class Node(Resource):
    database: str = ""
    namespace: str = Field("", alias="schema")
    alias: str = ""
    identifier: str = ""
    package_name: str = ""
    source_name: str = ""
    version: str = ""
    latest_version: str = ""
    columns: dict[str, Column] = {}
    constraints: list[Constraint] = []
    primary_key: list[str] = []
    depends_on: Dependencies = Dependencies()
    attached_node: str = ""
    test_metadata: GenericTest | None = None


class Element(Resource):
    """An entity, a dimension or a measure of a semantic model."""

    expr: str = ""

    @property
    def sql(self) -> str:
        return self.expr or self.name


class Timing(Part):
    time_granularity: str = ""


class Typed(Element):
    type: str
    type_params: Timing = Timing()


class Aggregation(Part):
    agg: str
    agg_time_dimension: str = ""
    non_additive_dimension: dict[str, Any] = {}
    # Only where a metric holds its own aggregation, as it does from dbt 1.12.
    semantic_model: str = ""


class Measure(Element, Aggregation):
    pass


class Defaults(Part):
    agg_time_dimension: str = ""


class SemanticModel(Resource):
    depends_on: Dependencies = Dependencies()
    defaults: Defaults = Defaults()
    primary_entity: str = ""
    entities: list[Typed] = []
    dimensions: list[Typed] = []
    measures: list[Measure] = []


class Condition(Part):
    where_sql_template: str


class Conditions(Part):
    where_filters: list[Condition] = []
    # dbt 1.6 has one condition, here.
    where_sql_template: str = ""

    @property
    def templates(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.where_sql_template, *(each.where_sql_template for each in self.where_filters))))


class Offset(Part):
    count: int
    granularity: str


class Operand(Part):
    """A measure or a metric, as a metric uses it."""

    name: str
    alias: str = ""
    filter: Conditions = Conditions()
    fill_nulls_with: int | None = None
    offset_window: Offset | None = None
    offset_to_grain: str = ""


class MetricParameters(Part):
    measure: Operand | None = None
    metric_aggregation_params: Aggregation | None = None
    fill_nulls_with: int | None = None
    numerator: Operand | None = None
    denominator: Operand | None = None
    expr: str = ""
    metrics: list[Operand] = []


class Metric(Resource):
    type: str = ""
    type_params: MetricParameters = MetricParameters()
    filter: Conditions = Conditions()


class Manifest(Part):
    nodes: dict[str, Node]
    sources: dict[str, Node] = {}
    semantic_models: dict[str, SemanticModel] = {}
    metrics: dict[str, Metric] = {}
    disabled: dict[str, list[Node]] = {}


class Built(Part):
    name: str
    comment: Words = ""
    type: str = ""
    namespace: str = Field("", alias="schema")


class BuiltTable(Part):
    metadata: Built
    columns: dict[str, Built] = {}


class _Catalog(Part):
    nodes: dict[str, BuiltTable]
    sources: dict[str, BuiltTable] = {}


class _Metadata(Part):
    dbt_schema_version: str = ""


class _Artifact(Part):
    metadata: _Metadata = _Metadata()


# By node id.
Catalog = dict[str, BuiltTable]

_FIX = "Give target/manifest.json and, if you have it, target/catalog.json. `dbt docs generate` writes both."


def read_artifacts(files: Sequence[tuple[str, bytes]]) -> tuple[Manifest, Catalog]:
    if sum(len(content) for _, content in files) > MAX_BYTES:
        message = f"The files are over {MAX_BYTES // 10**6} MB in all. Leave out the catalog, or empty `macros`."
        raise Refusal("too_large", message, status=413)
    found: dict[type[Part], Any] = {}
    for name, content in files:
        data = parse_json(content, shown(name))
        try:
            kind = _kind(data)
            if kind in found:
                raise Refusal("invalid_input", f"An earlier file is of the same kind. {_FIX}")
            found[kind] = parse(kind, data)
        except Refusal as refusal:
            raise Refusal(refusal.code, f"{shown(name)}: {refusal.message}") from None
    if Manifest not in found:
        raise Refusal("invalid_input", f"There is no manifest among the files. {_FIX}")
    catalog = found.get(_Catalog, _Catalog(nodes={}))
    return found[Manifest], catalog.nodes | catalog.sources


def _kind(data: object) -> type[Part]:
    match = re.search(r"/(manifest|catalog)/v\d", parse(_Artifact, data).metadata.dbt_schema_version)
    if not match:
        raise Refusal("invalid_input", f"Its metadata names neither a dbt manifest nor a dbt catalog. {_FIX}")
    return Manifest if match[1] == "manifest" else _Catalog
