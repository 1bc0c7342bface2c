"""A test on an attribute, as a request or a metric states it."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from apps.core.inputs import Input, Text

Op = Literal["eq", "ne", "lt", "lte", "gt", "gte", "in", "not_in", "between", "contains", "is_null", "not_null"]
Spelling = Annotated[str, Field(max_length=1000)]


def _written(value: object) -> object:
    return str(value).lower() if isinstance(value, int | float) else value


# A number or a boolean is kept as text, which canonical JSON can hold whatever its size.
Written = Annotated[Text, BeforeValidator(_written)]


class Filter(Input):
    attribute: Spelling = Field(description="entity.attribute, or a metric to keep only the groups that pass.")
    op: Op
    value: Any = Field(
        None,
        description="A list for in and not_in, [low, high] for between, nothing for is_null and not_null. "
        "Times are ISO 8601, and a date alone means that whole day.",
    )


class RowFilter(Filter):
    """One that belongs to a metric, and so is stored and signed."""

    attribute: Text = Field(max_length=1000)
    value: Written | list[Written] | None = None
