"""SQLite as a warehouse. It has no decimal or time types, so those are rebuilt from floats and text."""

import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from datetime import time as clock_time
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from sqlglot import exp

from apps.core.refusal import Refusal
from apps.warehouse.catalogue import Catalogue, ForeignKey, Shape, Table, ValueType
from apps.warehouse.engine import Decoder, Engine, Grain, Rows, json_float, rejected, timed_out, unavailable

PREFIX = "sqlite:///"

# In order: the first pattern found in a declared type decides.
_TYPES: list[tuple[str, ValueType]] = [
    ("BOOL", "boolean"),
    ("TIMESTAMPTZ|TIMESTAMP.* WITH TIME ZONE", "timestamptz"),
    ("DATETIME|TIMESTAMP", "timestamp"),
    ("DATE", "date"),
    ("TIME", "time"),
    ("INT", "integer"),
    ("CHAR|CLOB|TEXT|UUID", "text"),
    ("REAL|FLOA|DOUB", "float"),
    ("DEC|NUM|MONEY", "decimal"),
]

_FORMATS = {
    "date": "%Y-%m-%d",
    "timestamp": "%Y-%m-%dT%H:%M:%f",
    "timestamptz": "%Y-%m-%dT%H:%M:%f+00:00",
    "time": "%H:%M:%f",
}

_PERIODS: dict[Grain, str] = {
    "day": "date({0})",
    "week": "date({0}, '-6 days', 'weekday 1')",
    "month": "date({0}, 'start of month')",
    "quarter": "date({0}, 'start of month', -((strftime('%m', {0}) - 1) % 3) || ' months')",
    "year": "date({0}, 'start of year')",
}

_RELATIONS = "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name"

_UNIQUE = """
SELECT t.name, i.name, c.name FROM sqlite_schema t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
WHERE t.type = 'table' AND i."unique" AND NOT i.partial ORDER BY c.seqno
"""

_FOREIGN_KEYS = """
SELECT t.name, k.id, k."table", k."from", k."to" FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
WHERE t.type = 'table' ORDER BY k.id, k.seq
"""


class SQLite(Engine[sqlite3.Connection]):
    name = "sqlite"
    sqlglot = "sqlite"
    schemes = ("sqlite",)

    def placeholder(self, position: int) -> str:
        return f"?{position}"

    def parameter(self, value: object) -> object:
        if isinstance(value, datetime | clock_time):
            return value.isoformat(timespec="milliseconds")
        if isinstance(value, date):
            return value.isoformat()
        return float(value) if isinstance(value, Decimal) else value

    def comparable(self, column: str, shape: Shape) -> str:
        if shape.type in _FORMATS:
            # What SQLite cannot read as a time would become NULL, and its rows would drop out of a filter unseen.
            return f"coalesce(strftime('{_FORMATS[shape.type]}', {column}, 'auto'), assay_unreadable({column}))"
        return f"CAST({column} AS text)" if shape.type == "other" else column

    def period(self, column: str, shape: Shape, grain: Grain, time_zone: str) -> str:
        moment = self.comparable(column, shape)
        if shape.type == "timestamptz":
            moment = f"assay_local_date({moment}, '{time_zone}')"
        return _PERIODS[grain].format(moment)

    def contains(self, text: str, part: str) -> str:
        return f"instr({text}, {part}) > 0"

    def exact_sum(self, total: exp.Sum | exp.Avg, shape: Shape) -> exp.Expr:
        return exp.Anonymous(this=f"assay_{total.key}", expressions=[total.this])

    def fractional(self, number: exp.Expr) -> exp.Expr:
        return exp.cast(number, "double")

    def decoder(self, shape: Shape) -> Decoder | None:
        return partial(_decoded, shape)

    def normalised(self, url: str) -> str:
        return f"{PREFIX}{Path(url.removeprefix(PREFIX)).expanduser().resolve()}"

    def open(self, url: str, timeout: float) -> sqlite3.Connection:
        if sqlite3.sqlite_version_info < (3, 39):
            raise unavailable(f"this Python has SQLite {sqlite3.sqlite_version}. Install 3.39 or later")
        try:
            address = f"{Path(url.removeprefix(PREFIX)).as_uri()}?mode=ro"
            link = sqlite3.connect(address, uri=True, timeout=timeout, check_same_thread=False)
        except sqlite3.Error:
            raise unavailable("no readable file is there. Write sqlite:///relative or sqlite:////absolute") from None
        aggregates: dict[str, Any] = {"assay_sum": _Sum, "assay_avg": _Average}
        for name, aggregate in aggregates.items():
            link.create_aggregate(name, 1, aggregate)
        link.create_function("assay_local_date", 2, _local_date, deterministic=True)
        link.create_function("assay_unreadable", 1, _unreadable, deterministic=True)
        return link

    def fetch(self, link: sqlite3.Connection, sql: str, parameters: Sequence[object], timeout: float) -> Rows:
        deadline = time.monotonic() + timeout
        link.set_progress_handler(lambda: time.monotonic() > deadline, 50_000)
        try:
            return link.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", None)
            if code in ("SQLITE_INTERRUPT", "SQLITE_BUSY"):
                raise timed_out(timeout) from None
            if code in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise unavailable("the file is not a SQLite database, or is damaged. Check the path") from None
            if code is None or "user-defined" in str(error):
                raise _mistyped() from None
            raise rejected(str(error)) from None

    def catalogue(self, fetch: Callable[[str], Rows]) -> Catalogue:
        tables = {name.casefold(): table for (name,) in fetch(_RELATIONS) if (table := _table(fetch, name))}
        indexes = defaultdict[tuple[str, str], list[str]](list)
        for name, index, column in fetch(_UNIQUE):
            indexes[name, index].append(column)
        for (name, _), columns in indexes.items():
            # An index on an expression has no column name there.
            if all(columns) and name.casefold() in tables:
                tables[name.casefold()].unique.append(columns)
        keys = defaultdict[tuple[str, int, str], list[tuple[str, str | None]]](list)
        for name, number, target, column, to_column in fetch(_FOREIGN_KEYS):
            keys[name.casefold(), number, target.casefold()].append((column, to_column))
        for (name, _, target), pairs in keys.items():
            if name in tables and target in tables:
                _add_foreign_key(tables[name], tables[target], pairs)
        return Catalogue(engine=self.name, default_namespace="main", tables=list(tables.values()))


def _table(fetch: Callable[[str], Rows], name: str) -> Table | None:
    literal = exp.Literal.string(name).sql("sqlite")
    try:
        columns = fetch(f"SELECT name, type, pk FROM pragma_table_xinfo({literal}) WHERE hidden <> 1 ORDER BY cid")
    except Refusal as refusal:
        if refusal.status >= 500:
            raise
        # A view over a table that is gone, or a virtual table whose module is absent: nothing can read it.
        return None
    key = [column for column, _, position in sorted(columns, key=lambda row: row[2]) if position]
    shapes = {column: _shape(declared.upper()) for column, declared, _ in columns}
    return Table(namespace="main", name=name, columns=shapes, primary_key=key, unique=[key] if key else [])


def _shape(declared: str) -> Shape:
    found: ValueType = next((found for pattern, found in _TYPES if re.search(pattern, declared)), "other")
    scale = re.search(r",\s*(\d+)\s*\)", declared) if found == "decimal" else None
    return Shape(found, int(scale[1]) if scale else None)


def _add_foreign_key(table: Table, target: Table, pairs: list[tuple[str, str | None]]) -> None:
    """A reference may spell its columns in another case, or leave them out to mean the primary key."""
    spelled = {column.casefold(): column for column in target.columns}
    referenced = [spelled.get(to.casefold(), to) for _, to in pairs if to] or target.primary_key
    if len(referenced) == len(pairs):
        columns = [(column, to) for (column, _), to in zip(pairs, referenced, strict=True)]
        table.foreign_keys.append(ForeignKey(columns=columns, namespace="main", table=target.name))


def _decimal(number: int | float) -> Decimal:
    """A double holds fifteen digits faithfully. Any after those are noise from binary arithmetic."""
    return Decimal(f"{number:.15g}") if isinstance(number, float) else Decimal(number + 0)


class _Sum:
    """Adds in decimal, and fails on text where SQLite's own `sum` would read '1,200' as 1."""

    def __init__(self) -> None:
        self.total, self.count, self.whole = Decimal(), 0, True

    def step(self, value: int | float | None) -> None:
        if value is not None:
            self.total += _decimal(value)
            self.count += 1
            self.whole &= isinstance(value, int)

    def finalize(self) -> int | float | None:
        return None if not self.count else int(self.total) if self.whole else float(self.total)


class _Average(_Sum):
    def finalize(self) -> float | None:
        return float(self.total / self.count) if self.count else None


def _local_date(moment: str | None, time_zone: str) -> str | None:
    return moment and datetime.fromisoformat(moment).astimezone(ZoneInfo(time_zone)).date().isoformat()


def _unreadable(value: object) -> None:
    if value not in (None, ""):
        raise ValueError


def _mistyped() -> Refusal:
    message = (
        "A column holds a value that is not of its declared type, such as text among numbers or a date that is not "
        "in ISO 8601 form, so the result could be wrong. An administrator must correct the data."
    )
    return Refusal("mistyped_data", message, status=409)


def _decoded(shape: Shape, value: Any) -> object:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, str):
        if shape.type in ("timestamp", "timestamptz"):
            moment = datetime.fromisoformat(value)
            return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()
        return value.removesuffix(".000") if shape.type == "time" else value
    if shape.type == "decimal":
        whole, _, digits = f"{_decimal(value):f}".partition(".")
        return f"{whole}.{digits.ljust(shape.scale or 0, '0')}".removesuffix(".")
    if shape.type == "boolean":
        return bool(value)
    return json_float(value) if isinstance(value, float) or shape.type == "float" else value
