"""What an action's author states: the one shape of change that it allows, and who must agree to one."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, model_validator

from apps.core.inputs import Input, Name, Text
from apps.ontology.definition import Identifier
from apps.ontology.filters import Written

Operation = Literal["insert", "update", "upsert", "delete"]
Posture = Literal["observe", "review", "enforce"]

MAX_ROWS = 1000
MAX_TEXT = 100_000

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def _span(text: str) -> timedelta:
    return timedelta(**{_UNITS[text[-1]]: int(text[:-1])})


def _a_span(text: str) -> str:
    digits = text[:-1]
    if not (text[-1:] in _UNITS and digits.isdecimal() and len(digits) < 9):
        raise ValueError("should be a number of days, hours, minutes or seconds, such as 7d or 12h")
    if not timedelta() < _span(text) <= timedelta(days=365):
        raise ValueError("should be from 1s to 365d")
    return text


def _a_role(name: str) -> str:
    # PostgreSQL reads `SET ROLE "none"` as the login itself, and cuts a longer name short.
    if name in ("none", "public") or name.startswith("pg_") or len(name.encode()) > 63 or not name.isprintable():
        raise ValueError("should be the name of a role of your own, of up to 63 bytes")
    return name


def _by_name(given: object) -> object:
    """A list of names, or a name with nothing after it, allows any value of the attribute's type."""
    if isinstance(given, list) and all(isinstance(name, str) for name in given):
        given = dict.fromkeys(given)
    return {name: {} if each is None else each for name, each in given.items()} if isinstance(given, dict) else given


Value = Annotated[Written, BeforeValidator(lambda value: value.isoformat() if isinstance(value, date) else value)]
Quorum = Annotated[StrictInt, Field(ge=1, le=20)]
Approvers = Annotated[list[Name], Field(max_length=100)]


class Domain(Input):
    min: Value | None = None
    max: Value | None = None
    values: Annotated[list[Value], Field(min_length=1, max_length=1000)] | None = None
    pattern: Annotated[Text, Field(max_length=1000)] | None = None
    max_length: StrictInt = Field(10_000, ge=1, le=MAX_TEXT)
    nullable: bool = False
    required: bool = False


class Threshold(Input):
    """Past it, a write needs that many approvals, under `enforce` too."""

    quorum: Quorum
    attribute: Identifier | None = None
    above: Value | None = None
    below: Value | None = None
    rows_above: Annotated[StrictInt, Field(ge=1, le=10**6)] | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        on_value = self.above is not None or self.below is not None
        if not (self.attribute is not None) == on_value == (self.rows_above is None):
            raise ValueError("needs `quorum`, with either `rows_above`, or `attribute` and `above` or `below`")
        return self


class Manifest(Input):
    description: Text = ""
    ontology: Name
    connection: Name
    entity: Identifier
    operation: Operation
    # What finds a row. The entity's own key, unless another is named.
    key: list[Identifier] = []
    attributes: Annotated[dict[Identifier, Domain], BeforeValidator(_by_name)] = {}
    # Read beside the diff, so that a person can tell which row it is.
    shows: list[Identifier] = []
    conditions: list[Annotated[Text, Field(max_length=2000)]] = Field([], max_length=20)
    max_rows: StrictInt = Field(1, ge=1, le=MAX_ROWS)
    # What must not have moved between the diff and the write: the whole row, or only what was shown of it.
    compare: Literal["row", "shown"] = "row"
    # Opts in to undoing an insert or a delete, which takes a further right. An update can always be undone.
    undo: bool = False
    role: Annotated[Identifier, AfterValidator(_a_role)] | None = None
    posture: Posture = "review"
    approvers: Approvers = []
    quorum: Quorum = 1
    thresholds: list[Threshold] = Field([], max_length=20)
    expires_after: Annotated[str, AfterValidator(_a_span)] = "7d"

    @property
    def lifetime(self) -> timedelta:
        return _span(self.expires_after)

    def quorum_past(self, thresholds: Sequence[Threshold]) -> int:
        """How many approvals a write needs that is past just these, if any."""
        is_reviewed = self.posture == "review" or (self.posture == "enforce" and thresholds)
        return max([self.quorum, *(each.quorum for each in thresholds)]) if is_reviewed else 0
