"""The `ontology` document: authored facts, to be laid over the catalogue's."""

from typing import Annotated

from pydantic import Field

from apps.core.inputs import Input, Text
from apps.ontology.signal import Method, Validation
from apps.trust.kinds import Definition

Identifier = Annotated[Text, Field(min_length=1, max_length=200)]


class Wording(Input):
    label: Text = ""
    description: Text = ""
    synonyms: list[Text] = []


class Signalled(Input):
    inference_method: Method | None = None
    validation_state: Validation = "applied"


class AuthoredEntity(Wording, Signalled):
    key: list[Identifier] = []
    attributes: dict[Identifier, Wording] = {}


class AuthoredJoin(Signalled):
    source: Identifier = Field(alias="from")
    target: Identifier = Field(alias="to")
    columns: dict[Identifier, Identifier] = Field(min_length=1)
    role: Identifier | None = None


class AuthoredMetric(Wording, Signalled):
    entity: Identifier
    expr: Annotated[Text, Field(max_length=5000)]


class Authored(Input):
    entities: dict[Identifier, AuthoredEntity] = {}
    joins: list[AuthoredJoin] = []
    metrics: dict[Identifier, AuthoredMetric] = {}


class OntologyDefinition(Definition, Authored):
    pass
