"""The registry of signable kinds. The app that owns a kind registers it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

import rfc8785

from apps.core.inputs import Input, Name, Text
from apps.core.principal import Principal
from apps.core.refusal import unknown
from apps.evidence.verifier import Json
from apps.trust.models import Signable
from apps.trust.report import Report

State = Literal["unsigned", "trusted", "changed", "unattested"]


class Definition(Input):
    """The keys that every kind's document has."""

    kind: str
    name: Name
    owner: Name | None = None
    description: Text = ""


Thing = TypeVar("Thing", bound=Signable)
Defined = TypeVar("Defined", bound=Definition)


class Kind(ABC, Generic[Thing, Defined]):
    model: type[Thing]
    definition: type[Defined]
    # A thing rests only on things of a lower rank.
    rank: int

    @abstractmethod
    def define(self, principal: Principal, thing: Thing, definition: Defined) -> None:
        """Checks the definition against what it names, and saves the thing."""

    @abstractmethod
    def content(self, thing: Thing) -> Json:
        """What a signature covers. Defaults stay out of it, so that a new setting moves no digest."""

    @abstractmethod
    def validator(self, thing: Thing) -> Callable[[], Report]:
        """Reads what it needs from the store now. The result runs outside any transaction, and may take long."""

    def parts(self, thing: Thing) -> list[Signable]:
        """What must be trusted before this thing can be signed."""
        return []

    def state_when_signed(self, *, blocked: bool) -> State:
        return "trusted"


KINDS: dict[str, Kind[Any, Any]] = {}


def register(kind: Kind[Any, Any]) -> None:
    KINDS[kind.model.kind] = kind


def kind_named(name: str) -> Kind[Any, Any]:
    if name not in KINDS:
        raise unknown("kind", name, KINDS)
    return KINDS[name]


def canonical_content(thing: Signable) -> bytes:
    return rfc8785.dumps(KINDS[thing.kind].content(thing))
