"""The product as a signable kind."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Literal
from zoneinfo import available_timezones

from pydantic import BeforeValidator, Field

from apps.core.inputs import Name
from apps.core.principal import Principal
from apps.core.refusal import Refusal, at, unknown
from apps.evidence.verifier import Json
from apps.ontology.definition import Identifier
from apps.ontology.models import Ontology
from apps.ontology.fitting import require_known
from apps.ontology.selectors import knowledge_at
from apps.products import gate
from apps.products.compiler.blueprint import Manifest
from apps.products.content import Content, freeze
from apps.products.models import Product
from apps.trust.kinds import Definition, Kind
from apps.trust.models import Signable
from apps.trust.report import Report
from apps.trust.selectors import find
from apps.warehouse.client import warehouse_at

# `track:` with nothing after it is how people write an entity that shows no attribute.
Shown = Annotated[list[Identifier], BeforeValidator(lambda names: [] if names is None else names)]


class ProductDefinition(Definition):
    ontology: Name
    entities: dict[Identifier, Shown] = Field(min_length=1)
    metrics: list[Identifier] = []
    time_zone: str = "UTC"
    overlapping_groups: Literal["refuse", "allow"] = "refuse"


class ProductKind(Kind[Product, ProductDefinition]):
    model = Product
    definition = ProductDefinition
    rank = 1

    def define(self, principal: Principal, thing: Product, definition: ProductDefinition) -> None:
        with at("ontology"):
            thing.ontology = find(principal, Ontology, definition.ontology)
        facts = knowledge_at(thing.ontology.name, thing.ontology.revision).facts
        for name, attributes in definition.entities.items():
            with at("entities", name):
                require_known("entity", [name], facts.entities)
                require_known(f"attribute of {name}", attributes, facts.entities[name].attributes)
        for index, name in enumerate(definition.metrics):
            with at("metrics", index):
                require_known("metric", [name], facts.metrics)
                if (entity := facts.metrics[name].entity) not in definition.entities:
                    raise Refusal("invalid_input", f"The metric {name} is of {entity}. Add `{entity}: []` to entities.")
        if definition.time_zone != "UTC" and definition.time_zone not in _time_zones():
            with at("time_zone"):
                raise unknown("time zone", definition.time_zone, _time_zones())
        thing.save()

    def content(self, thing: Product) -> Json:
        return _frozen(thing).model_dump(mode="json", exclude_defaults=True)

    def validator(self, thing: Product, mode: object) -> Callable[[object], Report]:
        content, warehouse = _frozen(thing), warehouse_at(thing.ontology.connection.wrapped_url)
        return lambda _: gate.validate(content, warehouse)

    def parts(self, thing: Product) -> list[Signable]:
        return [thing.ontology]


@cache
def _time_zones() -> set[str]:
    """Only as Area/City: PostgreSQL reads a bare name such as CET as a fixed offset, with no summer time."""
    return {name for name in available_timezones() if "/" in name}


def _frozen(product: Product) -> Content:
    return freeze(
        Manifest.model_validate(product.document), knowledge_at(product.ontology.name, product.ontology.revision)
    )
