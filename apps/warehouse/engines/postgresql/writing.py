"""One transaction that may write, on PostgreSQL."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg import errors, pq

from apps.core.refusal import Refusal
from apps.warehouse.dialect import Dialect
from apps.warehouse.engine import InDoubt, Rows, busy, lock_wait, violated

# The server ends the transaction of a process that has vanished, which would otherwise hold its rows for hours.
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; "
    "SET LOCAL lock_timeout = {waiting}; SET LOCAL idle_in_transaction_session_timeout = {idle}"
)

_CONSTRAINTS: dict[type[psycopg.Error], str] = {
    errors.UniqueViolation: "unique constraint",
    errors.ForeignKeyViolation: "foreign key",
    errors.CheckViolation: "check",
}


@dataclass(frozen=True, slots=True)
class _Transaction:
    link: psycopg.Connection[Any]
    dialect: Dialect

    def run(self, sql: str, parameters: Sequence[object] = ()) -> Rows:
        return self.link.execute(sql.encode(), parameters).fetchall()

    def assume(self, role: str | None) -> None:
        self.link.execute(f"SET LOCAL ROLE {self.dialect.quote(role or '')}".encode())


@contextmanager
def writing(
    link: psycopg.Connection[Any], dialect: Dialect, timeout: float, role: str | None
) -> Iterator[_Transaction]:
    begin = _BEGIN.format(waiting=round(lock_wait(timeout) * 1000), idle=round(timeout * 1000))
    # A kept link has the role already, but would go on having it after the login had lost it.
    begin += f"; SET LOCAL ROLE {dialect.quote(role)}" if role else ""
    try:
        link.execute(begin.encode(), prepare=False)
        yield _Transaction(link, dialect)
    except BaseException as error:
        if link.pgconn.transaction_status in (pq.TransactionStatus.INTRANS, pq.TransactionStatus.INERROR):
            link.rollback()
        if isinstance(error, psycopg.Error) and (refusal := _refusal(error)):
            raise refusal from None
        raise
    try:
        link.commit()
    except psycopg.Error as error:
        # A deferred constraint fails here, and that is an answer.
        raise _refusal(error) or InDoubt from None


def _refusal(error: psycopg.Error) -> Refusal | None:
    if isinstance(error, errors.LockNotAvailable | errors.DeadlockDetected | errors.SerializationFailure):
        return busy()
    if isinstance(error, errors.NotNullViolation):
        return violated(f"the rule that {error.diag.column_name or error.diag.datatype_name} is never empty")
    if isinstance(error, psycopg.IntegrityError):
        kind, name = _CONSTRAINTS.get(type(error), "constraint"), error.diag.constraint_name
        return violated(f"the {kind} {name}" if name else "a rule of the table, such as the bounds of its partitions")
    if isinstance(error, psycopg.DataError | errors.GeneratedAlways):
        return violated(f"a column's type ({re.sub('(?<=.)(?=[A-Z])', ' ', type(error).__name__).lower()})")
    return violated("a rule that a trigger enforces") if error.diag.source_function == "exec_stmt_raise" else None
