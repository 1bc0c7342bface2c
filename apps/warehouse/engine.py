"""Everything that differs between warehouse engines, as two interfaces."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, Generic, Literal, Protocol, TypeVar

from sqlglot import exp

from apps.core.refusal import Refusal
from apps.warehouse.catalogue import Catalogue, Shape

Grain = Literal["day", "week", "month", "quarter", "year"]
Rows = list[Any]
Decoder = Callable[[Any], object]


class Dialect(ABC):
    """How an engine spells things. All of it is pure."""

    name: str
    sqlglot: str
    # Whether times are values of their own, which can be subtracted, cast and taken apart.
    calculates_with_times: bool

    def quote(self, *names: str) -> str:
        return ".".join('"' + name.replace('"', '""') + '"' for name in names)

    @abstractmethod
    def placeholder(self, position: int) -> str: ...

    @abstractmethod
    def parameter(self, value: object) -> object:
        """A filter's value, as the driver should be given it."""

    @abstractmethod
    def comparable(self, column: str, shape: Shape) -> str:
        """The column in a form that can be grouped, ordered and compared with a parameter."""

    def operand(self, column: str, shape: Shape) -> str:
        """The column in a form that can be calculated with, or held against a bound."""
        return column

    @abstractmethod
    def period(self, column: str, shape: Shape, grain: Grain, time_zone: str) -> str:
        """The first date of the period that holds the column's value."""

    def exists(self, ends: Sequence[tuple[str, str]], source: str, tests: Sequence[str]) -> str:
        """Whether a row of the source passes the tests. Each end is an outer column and the source's that equals it."""
        conditions = [*(f"{outer} = {inner}" for outer, inner in ends), *tests]
        return f"EXISTS (SELECT 1 FROM {source} WHERE {' AND '.join(conditions)})"

    @abstractmethod
    def contains(self, text: str, part: str) -> str: ...

    @abstractmethod
    def exact(self, operation: exp.Expr, shape: Shape) -> exp.Expr:
        """An aggregate or a step of arithmetic, over numbers of that shape, made to lose nothing.

        A sum gives the same digits in whatever order rows arrive, and a division keeps its remainder.
        """

    @abstractmethod
    def decoder(self, shape: Shape) -> Decoder | None:
        """Turns a fetched value that is not NULL into its JSON form. None if it is in that form already.

        It raises ValueError for a value that is not of that shape.
        """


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


def json_float(value: Any) -> object:
    """JSON has no NaN or infinity, and null would read as no value."""
    number = float(value)
    return number if math.isfinite(number) else str(Decimal(number))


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
