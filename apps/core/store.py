"""Direct statements on Assay's own store.

The ORM spends longer building a query than the store spends answering it, so the few statements on an agent's
request path go through here. Everything else uses the ORM.
"""

import os
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime
from functools import cache
from typing import Any

from django.db import connections, models, transaction

_writers = threading.Lock()


def new_id() -> str:
    """32 hex digits that sort by time, so that inserts land at the end of an index."""
    return f"{time.time_ns() // 1000:014x}{os.urandom(9).hex()}"


def fetch(sql: str, *values: object) -> list[Any]:
    connection = connections["default"]
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(connection, values))
        return list(cursor.fetchall())


def insert(model: type[models.Model], *rows: dict[str, object]) -> None:
    """Inserts rows, given by column name, that all have the same columns."""
    connection = connections["default"]
    with connection.cursor() as cursor:
        values = [value for row in rows for value in row.values()]
        cursor.execute(_insert_sql(model, tuple(rows[0]), len(rows)), _adapted(connection, values))


@contextmanager
def writing() -> Iterator[None]:
    """A transaction for the request path.

    SQLite takes one writer at a time, and one that finds it busy sleeps and polls, which under load leaves some
    waiting for a second. So a process's threads queue for it here.
    """
    connection = connections["default"]
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _writers if queues else nullcontext(), transaction.atomic():
        yield


@contextmanager
def exclusive(name: str) -> Iterator[None]:
    """A transaction that waits for any other of the same name, in any process."""
    with writing():
        # SQLite's transactions are immediate: each already excludes all the others.
        if connections["default"].vendor == "postgresql":
            fetch("SELECT pg_advisory_xact_lock(%s)", zlib.crc32(name.encode()))
        yield


def forget_connections() -> None:
    """After the store restarts, each pooled connection would otherwise fail one call."""
    if pool := getattr(connections["default"], "pool", None):
        pool.drain()


def _adapted(connection: Any, values: Sequence[object]) -> list[Any]:
    return [connection.ops.adapt_datetimefield_value(each) if type(each) is datetime else each for each in values]


@cache
def _insert_sql(model: type[models.Model], columns: tuple[str, ...], count: int) -> str:
    names = ", ".join(f'"{column}"' for column in columns)
    row = f"({', '.join(['%s'] * len(columns))})"
    return f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES {", ".join([row] * count)}'
