"""What an agent may ask to have worked out."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StrictInt, model_validator

from apps.core.inputs import Input, Text

Operation = Literal[
    "sum", "average", "min", "max", "count", "share", "rank", "pivot", "difference", "growth", "join", "filter"
]
ColumnName = Annotated[str, Field(max_length=1000)]
ColumnNames = Annotated[
    list[ColumnName], Field(max_length=20), BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
ReceiptId = Annotated[Text, Field(max_length=100)]

_COMPARING = ("column", "baseline", "other", "by", "other_by", "keep")
_TAKES = {
    **dict.fromkeys(("sum", "average", "min", "max", "count", "share"), ("column", "by")),
    "rank": ("column", "by", "ascending", "top"),
    "pivot": ("column", "by", "across"),
    "difference": _COMPARING,
    "growth": _COMPARING,
    "join": ("other", "by", "other_by", "keep"),
    "filter": ("filters",),
}
_NEEDS = {
    "pivot": (["across"], "`across`: the column whose values become columns"),
    "join": (["other"], "`other`: the receipt of the second result"),
    "filter": (["filters"], "`filters`, each as {attribute, op, value} with a column's name as the attribute"),
    **dict.fromkeys(
        ("difference", "growth"),
        (["baseline", "other"], "`baseline`, a column, or `other`, a receipt. To compare rows, pivot them first"),
    ),
}


class Computation(Input):
    operation: Operation
    receipt: ReceiptId = Field(description="The result to work on: `receipt.id` from a read, or from compute.")
    column: ColumnName | None = Field(None, description="The numbers to work on. Needless if only one column has any.")
    by: ColumnNames = Field(
        [],
        description="The columns to group by; for pivot, those that name a row. With `other`, those to match rows on: "
        "by default, the ones that both results have, apart from numbers.",
    )
    ascending: bool = Field(False, description="For rank: the lowest comes first, in place of the highest.")
    top: Annotated[StrictInt, Field(ge=1, le=10_000)] | None = Field(None, description="For rank: the last to keep.")
    across: ColumnName | None = Field(None, description="For pivot: the column whose values become columns.")
    baseline: ColumnName | None = Field(
        None, description="For difference and growth: the column to subtract. It is one of `other`, if that is given."
    )
    other: ReceiptId | None = Field(None, description="For join, difference and growth: a second result's receipt.")
    other_by: ColumnNames = Field([], description="What `other` calls the columns in `by`, where that differs.")
    keep: Literal["all", "first", "matched"] = Field(
        "all", description="With `other`: the rows of both results, those of the first, or only those that match."
    )

    @model_validator(mode="after")
    def _fits_its_operation(self) -> Self:
        """An argument that was ignored would give a right number for another question."""
        given = self.model_dump(exclude_defaults=True, exclude={"operation", "receipt", "turn"})
        takes = _TAKES[self.operation]
        if extra := [name for name in given if name not in takes]:
            raise ValueError(
                f"has `{extra[0]}`, but {self.operation} takes only {', '.join(takes)}. "
                "Do one operation to a call, and pass its receipt to the next"
            )
        any_of, words = _NEEDS.get(self.operation, ([], ""))
        if any_of and given.keys().isdisjoint(any_of):
            raise ValueError(f"is for {self.operation}, which needs {words}")
        if "other" in takes and self.other is None and (extra := sorted(given.keys() & {"by", "other_by", "keep"})):
            raise ValueError(f"has `{extra[0]}`, which is for matching the rows of `other`. Give that, or leave it out")
        if self.other_by and len(self.other_by) != len(self.by):
            raise ValueError("should name as many columns in `other_by` as in `by`")
        return self
