"""How a warehouse engine is reached, and how it fails."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, Protocol, TypeVar

from apps.core.refusal import Refusal
from apps.warehouse.catalogue import Catalogue
from apps.warehouse.dialect import Dialect

Rows = list[Any]


class Closable(Protocol):
    def close(self) -> None: ...


Link = TypeVar("Link", bound=Closable)


class Engine(Dialect, Generic[Link]):
    """How an engine is reached. Links are read-only, and every failure is raised as a refusal."""

    schemes: tuple[str, ...]

    def normalised(self, url: str) -> str:
        return url

    @abstractmethod
    def open(self, url: str, timeout: float) -> Link: ...

    @abstractmethod
    def fetch(self, link: Link, sql: str, parameters: Sequence[object], timeout: float) -> Rows: ...

    @abstractmethod
    def catalogue(self, fetch: Callable[[str], Rows]) -> Catalogue: ...


# No refusal quotes a driver's words about connecting: they can hold any part of the connection string.
def unavailable(cause: str) -> Refusal:
    return Refusal("warehouse_unavailable", f"The warehouse cannot be reached: {cause}.", status=503)


def timed_out(seconds: float) -> Refusal:
    message = (
        f"The warehouse did not answer within {seconds:g} seconds. Narrow the request with a filter or try again; "
        "an administrator can raise ASSAY_WAREHOUSE_TIMEOUT."
    )
    return Refusal("warehouse_timeout", message, status=504)


def rejected(cause: str) -> Refusal:
    message = (
        f"The warehouse rejected the statement: {cause}. If its tables or rights have changed, "
        "an administrator must run `assay connect` again and sign what moved."
    )
    return Refusal("warehouse_rejected", message, status=409)


def mistyped() -> Refusal:
    message = (
        "A column holds a value that is not of its declared type, such as text among numbers or a date that is not "
        "in ISO 8601 form, so the result could be wrong. An administrator must correct the data or, if the type has "
        "changed, run `assay connect` again."
    )
    return Refusal("mistyped_data", message, status=409)
