"""The `ontology` document: facts to be laid over the catalogue's."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from apps.core.inputs import Input, Text
from apps.ontology.filters import RowFilter, Written
from apps.ontology.signal import Method, Validation
from apps.trust.kinds import Definition

Identifier = Annotated[Text, Field(min_length=1, max_length=200)]
Prose = Annotated[Text, Field(max_length=10_000)]
# From weakest to strongest: where two state one fact, the later holds. An author's word holds over them all.
Source = Literal["model", "query_log", "dbt", "ossie"]


def _spellable(role: str) -> str:
    if "@" in role:
        raise ValueError("cannot hold @, which parts the steps of a path")
    return role


class Stated(Input):
    inference_method: Method | None = None
    validation_state: Validation | None = None
    # The model that suggested it.
    model: Identifier | None = None


class Worded(Stated):
    label: Prose = ""
    description: Prose = ""
    synonyms: list[Prose] = []


class StatedAttribute(Worded):
    codes: dict[Written, Prose] = {}
    sensitive: bool | None = None


class StatedEntity(Worded):
    key: list[Identifier] = []
    attributes: dict[Identifier, StatedAttribute] = {}


class StatedJoin(Stated):
    source: Identifier = Field(alias="from")
    target: Identifier = Field(alias="to")
    columns: dict[Identifier, Identifier] = Field(min_length=1)
    role: Annotated[Identifier, AfterValidator(_spellable)] | None = None
    # For whoever reviews it. No agent is shown it.
    description: Prose = ""


class StatedMetric(Worded):
    entity: Identifier | None = None
    expr: Annotated[Text, Field(max_length=5000)]
    filters: list[RowFilter] = Field([], max_length=20)


class StatedTopic(Worded):
    about: list[Prose] = []


class Layer(Input):
    """What one author, or one source, states."""

    entities: dict[Identifier, StatedEntity] = {}
    joins: list[StatedJoin] = []
    metrics: dict[Identifier, StatedMetric] = {}
    concepts: dict[Identifier, StatedTopic] = {}
    terms: dict[Identifier, StatedTopic] = {}


class OntologyDefinition(Definition, Layer):
    # An export holds these two. Where a document leaves out `inferred`, what was imported or suggested stays.
    inferred: dict[Source, Layer] | None = None
    validation_states: dict[Text, Validation] = {}


@dataclass(frozen=True)
class Proposal:
    """What a source offers."""

    layer: Layer
    # A sentence for each thing that could not be carried: what it is, and why.
    skipped: list[str] = field(default_factory=list)
