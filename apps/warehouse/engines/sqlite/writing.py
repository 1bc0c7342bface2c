"""One transaction that may write, on SQLite."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from apps.warehouse.engine import InDoubt, Rows, busy, violated


@dataclass(frozen=True, slots=True)
class _Transaction:
    link: sqlite3.Connection

    def run(self, sql: str, parameters: Sequence[object] = ()) -> Rows:
        return self.link.execute(sql, parameters).fetchall()

    def assume(self, role: str | None) -> None:
        """SQLite has no roles."""


@contextmanager
def writing(link: sqlite3.Connection) -> Iterator[_Transaction]:
    """Closing the link rolls back whatever this leaves open."""
    try:
        link.executescript("PRAGMA foreign_keys = on; BEGIN IMMEDIATE")
        yield _Transaction(link)
        link.commit()
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith("SQLITE_BUSY"):
            raise busy() from None
        if code.startswith("SQLITE_IOERR"):
            raise InDoubt from None
        if code == "SQLITE_CONSTRAINT_TRIGGER":
            raise violated("a rule that a trigger enforces") from None
        if isinstance(error, sqlite3.IntegrityError):
            # These words name the constraint, and never a value.
            raise violated(f"a constraint ({error})") from None
        raise
