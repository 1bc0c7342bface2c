"""What an agent may ask of a product."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictInt

from apps.core.inputs import Input

Op = Literal["eq", "ne", "lt", "lte", "gt", "gte", "in", "not_in", "between", "contains", "is_null", "not_null"]
Member = Annotated[str, Field(max_length=1000)]

MAX_ATTRIBUTES = 200
MAX_DIMENSIONS = 20
MAX_METRICS = 50


class Filter(Input):
    attribute: Member = Field(description="entity.attribute")
    op: Op
    value: Any = Field(
        None,
        description="A list for in and not_in, [low, high] for between, nothing for is_null and not_null. "
        "Times are ISO 8601, and a date alone means that whole day.",
    )


class Query(Input):
    metrics: list[Member] = Field([], max_length=MAX_METRICS, description="What to measure.")
    dimensions: list[Member] = Field(
        [],
        max_length=MAX_DIMENSIONS,
        description="What to group by: entity.attribute, with :day, :week, :month, :quarter or :year for a time.",
    )
    entity: Member | None = Field(None, description="For plain rows, in place of metrics: the entity to list.")
    attributes: list[Member] = Field(
        [], max_length=MAX_ATTRIBUTES, description="For plain rows: that entity's attributes."
    )
    filters: list[Filter] = Field([], max_length=50, description="All of them must hold.")
    order: list[Member] = Field([], max_length=50, description="Column names, with - first for descending.")
    limit: StrictInt = Field(1000, ge=1, le=10_000)
