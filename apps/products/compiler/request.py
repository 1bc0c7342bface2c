"""What an agent may ask of a product."""

from pydantic import Field, StrictInt

from apps.core.inputs import Input
from apps.ontology.filters import Filter, Spelling

MAX_ATTRIBUTES = 200
MAX_DIMENSIONS = 20
MAX_METRICS = 50


class Query(Input):
    metrics: list[Spelling] = Field(
        [],
        max_length=MAX_METRICS,
        description="What to measure. Beside a time dimension, a metric may take :running_total, :previous, :change "
        "or :growth (against the period before), or :previous_year, :change_year or :growth_year.",
    )
    dimensions: list[Spelling] = Field(
        [],
        max_length=MAX_DIMENSIONS,
        description="What to group by: entity.attribute, with :day, :week, :month, :quarter or :year for a time.",
    )
    entity: Spelling | None = Field(None, description="For plain rows, in place of metrics: the entity to list.")
    attributes: list[Spelling] = Field(
        [], max_length=MAX_ATTRIBUTES, description="For plain rows: that entity's attributes."
    )
    filters: list[Filter] = Field([], max_length=50, description="All of them must hold.")
    order: list[Spelling] = Field([], max_length=50, description="Column names, with - first for descending.")
    limit: StrictInt = Field(1000, ge=1, le=10_000)
