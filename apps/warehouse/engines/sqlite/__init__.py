"""SQLite as a warehouse. A column may hold a value of any type, so each is checked where it is used."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlglot import exp

from apps.core.refusal import Refusal
from apps.warehouse.catalogue import NUMBERS, TIMES, Catalogue, Shape
from apps.warehouse.engine import Decoder, Engine, Grain, Rows, mistyped, rejected, timed_out, unavailable
from apps.warehouse.engines.sqlite import values
from apps.warehouse.engines.sqlite.catalogue import NAMESPACE, read_tables

PREFIX = "sqlite:///"

_NO_FILE = "no readable file is there. Write sqlite:///relative or sqlite:////absolute"


class _Link(sqlite3.Connection):
    """Knows which file it opened, since it would go on reading that one after another took its place."""

    path: Path
    inode: int | None


class SQLite(Engine[_Link]):
    name = "sqlite"
    sqlglot = "sqlite"
    calculates_with_times = False
    schemes = ("sqlite",)

    def placeholder(self, position: int) -> str:
        return f"?{position}"

    def parameter(self, value: object) -> object:
        return values.stored(value)

    def comparable(self, column: str, shape: Shape) -> str:
        if shape.type == "other":
            return f"iif(typeof({column}) = 'blob', lower(hex({column})), CAST({column} AS text))"
        # A bare number can be looked up in an index.
        return column if shape.type in NUMBERS else self.operand(column, shape)

    def operand(self, column: str, shape: Shape) -> str:
        if shape.type in TIMES:
            return f"assay_time({column}, '{shape.type}')"
        if shape.type not in (*NUMBERS, "boolean"):
            return column
        fits = f"{column} IN (0, 1)" if shape.type == "boolean" else f"typeof({column}) NOT IN ('text', 'blob')"
        # The cast changes no value. It keeps the column's affinity, by which '5' equals 5.
        return f"CAST(iif({fits}, {column}, assay_unreadable({column})) AS numeric)"

    def period(self, column: str, shape: Shape, grain: Grain, time_zone: str) -> str:
        return f"assay_period({column}, '{grain}', '{time_zone if shape.type == 'timestamptz' else 'UTC'}')"

    def exists(self, ends: Sequence[tuple[str, str]], source: str, tests: Sequence[str]) -> str:
        # Unless the foreign key has an index, SQLite would scan the source again for each row of a correlated EXISTS.
        outer, inner = (", ".join(columns) for columns in zip(*ends, strict=True))
        return f"({outer}) IN (SELECT {inner} FROM {source} WHERE {' AND '.join(tests)})"

    def contains(self, text: str, part: str) -> str:
        return f"instr({text}, {part}) > 0"

    def exact(self, operation: exp.Expr, shape: Shape) -> exp.Expr:
        if isinstance(operation, exp.Sum | exp.Avg):
            return exp.Anonymous(this=f"assay_{operation.key}", expressions=[operation.this])
        # A product's error is in its last digits, which `assay_sum` drops. A difference's may be in its first.
        summed_product = isinstance(operation, exp.Mul) and isinstance(operation.parent, exp.Sum | exp.Avg)
        whole = shape.type == "integer" and not isinstance(operation, exp.Div)
        if isinstance(operation, exp.AggFunc) or summed_product or whole:
            return operation
        operands = [exp.Literal.string(operation.key), operation.this, operation.expression]
        return exp.Anonymous(this="assay_calculate", expressions=operands)

    def decoder(self, shape: Shape) -> Decoder | None:
        return partial(values.decoded, shape)

    def normalised(self, url: str) -> str:
        try:
            return f"{PREFIX}{Path(url.removeprefix(PREFIX)).expanduser().resolve()}"
        except (OSError, RuntimeError):
            raise unavailable(_NO_FILE) from None

    def open(self, url: str, timeout: float) -> _Link:
        if sqlite3.sqlite_version_info < (3, 39):
            raise unavailable(f"this Python has SQLite {sqlite3.sqlite_version}. Install 3.39 or later")
        path = Path(url.removeprefix(PREFIX))
        inode, address = _inode(path), f"{path.as_uri()}?mode=ro"
        try:
            link = sqlite3.connect(address, uri=True, timeout=timeout, check_same_thread=False, factory=_Link)
        except sqlite3.Error:
            raise unavailable(_NO_FILE) from None
        link.path, link.inode = path, inode
        # The mode covers this file. These cover temporary tables, and other files.
        link.execute("PRAGMA query_only = on")
        link.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        values.install(link)
        return link

    def fetch(self, link: _Link, sql: str, parameters: Sequence[object], timeout: float) -> Rows:
        if _inode(link.path) != link.inode:
            raise unavailable("the file was replaced. Try again")
        deadline = time.monotonic() + timeout
        link.set_progress_handler(lambda: time.monotonic() > deadline, 50_000)
        try:
            return link.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise _refusal(error, timeout) from None

    def catalogue(self, fetch: Callable[[str], Rows]) -> Catalogue:
        return Catalogue(engine=self.name, default_namespace=NAMESPACE, tables=read_tables(fetch))


def _inode(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_ino
    return None


def _refusal(error: sqlite3.Error, timeout: float) -> Refusal:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_INTERRUPT", "SQLITE_BUSY")):
        return timed_out(timeout)
    if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_IOERR", "SQLITE_CANTOPEN")):
        return unavailable("the file is not a SQLite database, or is damaged. Check the path")
    # Text that is not UTF-8 fails in the driver, and so has no code.
    return mistyped() if not code or "user-defined" in str(error) else rejected(str(error))
