"""The parts of an Ossie file. The format is still growing, so an unknown key is kept, to be listed as not carried."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from apps.core.inputs import parse, parse_json
from apps.core.refusal import Refusal
from apps.evidence.verifier import Json
from apps.ontology.filters import Written
from apps.trust.documents import read_documents

VERSION = "0.2.0.dev0"
VENDOR = "ASSAY"


def present(**values: object) -> Json:
    return {key: value for key, value in values.items() if value}


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _instructions(value: object) -> object:
    return {"instructions": value} if isinstance(value, str) else value


def _dialects(value: object) -> object:
    return value.get("dialects") if isinstance(value, dict) else [{"expression": value}]


Texts = Annotated[list[Written], BeforeValidator(_listed)]


class Part(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class Context(Part):
    instructions: Written = ""
    synonyms: Texts = []
    examples: Texts = []


class Extension(Part):
    vendor_name: Written
    data: Written | Json = ""


class Described(Part):
    name: Written
    description: Written = ""
    ai_context: Annotated[Context, BeforeValidator(_instructions)] = Context()
    custom_extensions: list[Extension] = []

    def extension(self, vendor: str | None = None) -> Json:
        """What that vendor's extensions say, or everyone's."""
        said: Json = {}
        for each in self.custom_extensions:
            if vendor in (None, each.vendor_name.upper()):
                with suppress(Refusal):
                    said |= each.data if isinstance(each.data, dict) else parse_json(each.data.encode())
        return said


class Variant(Part):
    dialect: Written = "ANSI_SQL"
    expression: Written


class Calculated(Described):
    expression: Annotated[list[Variant], BeforeValidator(_dialects), Field(min_length=1)]
    label: Written = ""
    datatype: Written = ""


class Dimension(Part):
    is_time: bool = False


class DatasetField(Calculated):
    dimension: Dimension = Dimension()


class Dataset(Described):
    source: Written
    primary_key: Texts = []
    unique_keys: list[Texts] = []
    fields: list[DatasetField] = []


class Relationship(Described):
    source: Written = Field(alias="from")
    target: Written = Field(alias="to")
    from_columns: Texts
    to_columns: Texts


class Model(Described):
    version: Written = ""
    datasets: list[Dataset]
    relationships: list[Relationship] = []
    metrics: list[Calculated] = []

    @property
    def view_filter(self) -> str:
        """A Databricks metric view's filter, which holds for every metric of the view."""
        return str(self.extension("DATABRICKS").get("filter") or "")


class Role(Part):
    concept: Written


class Predicate(Part):
    """A relationship between concepts."""

    name: Written
    description: Written = ""
    roles: list[Role] = []
    multiplicity: Written = ""
    verbalizes: Texts = []
    requires: Texts = []
    derived_by: Texts = []


class Concept(Part):
    concept: Written
    type: Written = "EntityType"
    description: Written = ""
    extends: Texts = []
    identify_by: Texts = []
    requires: Texts = []
    derived_by: Texts = []
    relationships: list[Predicate] = []


class Referent(Part):
    """The fields that identify an object: one expression, or one for each relationship that refers to it."""

    concept: Written = ""
    relationship: Written = ""
    expression: Written = ""
    referent_mappings: list["Referent"] = []


class Link(Part):
    relationship: Written = ""
    object_mapping: Referent
    children: list["Link"] = []


class ConceptMapping(Part):
    concept: Written
    object_mappings: list[Referent] = []
    link_mappings: list[Link] = []


class OntologyMap(Described):
    name: Written = ""
    semantic_model: Model
    concept_mappings: list[ConceptMapping] = []


class File(Described):
    """Either form: semantic models, or an ontology with the models that it is mapped to."""

    name: Written = ""
    version: Written = ""
    semantic_model: Annotated[list[Model], BeforeValidator(_listed)] = []
    requires: Texts = []
    ontology: list[Concept] = []
    ontology_mappings: list[OntologyMap] = []


def read(files: Sequence[tuple[str, bytes]]) -> Iterator[tuple[str, File]]:
    for name, content in files:
        for document in read_documents(name, content):
            keys = document.data if isinstance(document.data, dict) else {}
            with document.locating():
                if "semantic_model" in keys or "ontology" in keys:
                    file = parse(File, document.data)
                elif "datasets" in keys:
                    file = File(semantic_model=[parse(Model, document.data)])
                else:
                    message = (
                        "This is not an Ossie file. Give one with semantic_model, datasets or ontology at its top."
                    )
                    raise Refusal("invalid_input", message)
            yield name, file
