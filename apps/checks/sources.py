"""What an answer may rest on."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    label: str = ""
    synonyms: tuple[str, ...] = ()
    # Whether the column's cells may be added across rows. An average's may not, nor those of overlapping groups.
    additive: bool = True


@dataclass(frozen=True, slots=True)
class Table:
    """Rows of JSON values, each as long as `columns`. Decimals, dates and times are strings."""

    name: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[object]]
    truncated: bool = False
    # The statement that a host says it ran for them.
    sql: str | None = None


@dataclass(frozen=True, slots=True)
class Passage:
    name: str
    text: str


Source = Table | Passage
