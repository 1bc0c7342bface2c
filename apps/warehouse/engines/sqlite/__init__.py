"""SQLite as a warehouse. A column may hold a value of any type, so each is checked where it is used."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from apps.core.refusal import Refusal
from apps.warehouse.catalogue import Catalogue
from apps.warehouse.engine import Bounds, Engine, Rows, Selection, mistyped, rejected, timed_out, unavailable
from apps.warehouse.engines.sqlite import values
from apps.warehouse.engines.sqlite.catalogue import NAMESPACE, read_tables
from apps.warehouse.engines.sqlite.dialect import SQLiteDialect
from apps.warehouse.engines.sqlite.selecting import select
from apps.warehouse.gate import Statement

PREFIX = "sqlite:///"

_NO_FILE = "no readable file is there. Write sqlite:///relative or sqlite:////absolute"


class _Link(sqlite3.Connection):
    """Knows which file it opened, since it would go on reading that one after another took its place."""

    path: Path
    inode: int | None


class SQLite(SQLiteDialect, Engine[_Link]):
    schemes = ("sqlite",)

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
        with _reading(link, timeout, patience=50_000):
            return link.execute(sql, parameters).fetchall()

    def select(self, link: _Link, statement: Statement, bounds: Bounds) -> Selection:
        # One step of an agent's statement can work on megabytes.
        with _reading(link, bounds.seconds, patience=500):
            return select(link, statement, bounds)

    def catalogue(self, fetch: Callable[[str], Rows]) -> Catalogue:
        return Catalogue(engine=self.name, default_namespace=NAMESPACE, tables=read_tables(fetch))


@contextmanager
def _reading(link: _Link, timeout: float, patience: int) -> Iterator[None]:
    """`patience` is how many of SQLite's steps pass between looks at the clock."""
    if _inode(link.path) != link.inode:
        raise unavailable("the file was replaced. Try again")
    deadline = time.monotonic() + timeout
    link.set_progress_handler(lambda: time.monotonic() > deadline, patience)
    try:
        yield
    except sqlite3.Error as error:
        raise _refusal(error, timeout) from None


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
