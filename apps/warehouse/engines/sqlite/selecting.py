"""Runs an agent's own statement on SQLite, whose authorizer confirms each column and function that it would use."""

import sqlite3
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

from apps.core.refusal import Refusal
from apps.warehouse.catalogue import Shape, ValueType
from apps.warehouse.engine import CELL_BYTES, Bounds, Rows, Selection, decoded, failed, too_large, too_slow
from apps.warehouse.engines.sqlite import values
from apps.warehouse.gate import Statement
from apps.warehouse.gate.columns import LiveTable
from apps.warehouse.gate.refusals import forbidden, outside, rejected_unread, writes

# SQLite works inside this process. Each of these steps can hold one value, and together they share this many bytes.
WORKING_BYTES = 64_000_000
_HOLDING = {b"AggStep", b"Column", b"Concat", b"Copy", b"Function", b"PureFunc", b"VColumn"}

_TYPES: dict[frozenset[type], ValueType] = {
    frozenset({int}): "integer",
    frozenset({float}): "float",
    frozenset({int, float}): "float",
    frozenset({str}): "text",
}
# The others can quote a value.
_HARMLESS = ("integer overflow", "malformed JSON", "datatype mismatch")


def select(link: sqlite3.Connection, statement: Statement, bounds: Bounds) -> Selection:
    longest = link.getlimit(sqlite3.SQLITE_LIMIT_LENGTH)
    link.execute("BEGIN")
    try:
        holders = _confirm(link, statement)
        link.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(bounds.bytes, WORKING_BYTES // (holders + 1)))
        names, rows = _run(link, statement.text, bounds)
    finally:
        link.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest)
        link.set_progress_handler(None, 0)
        link.rollback()
    # A result has no declared types, so a column's is that of its values.
    found = [frozenset(type(row[index]) for row in rows) - {type(None)} for index in range(len(names))]
    types = [_TYPES.get(each, "other") for each in found]
    decoders = [None if kind in ("integer", "text") else partial(values.decoded, Shape(kind)) for kind in types]
    return Selection(list(zip(names, types, strict=True)), decoded(rows, decoders) if any(decoders) else rows)


def _confirm(link: sqlite3.Connection, statement: Statement) -> int:
    """Returns how many values the statement can hold at once."""
    columns = {spelling: _columns(link, relation.table) for spelling, relation in statement.tables.items()}
    for name in statement.routines.calls:
        # A function that gives a table declares it on first use, which the authorizer would report as a write.
        _columns(link, name)
    requests, holders = _compiled(link, statement)
    live = {spelling[-1]: table for spelling, table in statement.check_columns(columns).items()}
    views = {name for (name,) in link.execute("SELECT name FROM sqlite_schema WHERE type = 'view'")}
    for request in dict.fromkeys(requests):
        if refusal := _objection(statement, live, views, *request):
            raise refusal
    return holders


def _columns(link: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in link.execute("SELECT name FROM pragma_table_xinfo(?) WHERE hidden <> 1", [table])]


def _compiled(link: sqlite3.Connection, statement: Statement) -> tuple[list[Any], int]:
    """Compiles without running. Returns what the authorizer was asked, and the number of steps that hold a value."""
    text, requests = list(statement.text), []
    for position in statement.references.idle_stars:
        # The authorizer would take EXISTS (SELECT * ...) to read every column.
        text[position] = " 1 "

    def note(*request: object) -> int:
        requests.append(request)
        return sqlite3.SQLITE_OK

    link.set_authorizer(note)
    # A step's operands may be any bytes.
    link.text_factory = bytes
    try:
        return requests, sum(step[1] in _HOLDING for step in link.execute(f"EXPLAIN {''.join(text)}"))
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
            raise
        raise rejected_unread("SQLite", str(error)) from None
    finally:
        link.set_authorizer(None)
        link.text_factory = str


def _objection(
    statement: Statement, live: dict[str, LiveTable], views: set[str], action: int, table: str, name: str, *where: str
) -> Refusal | None:
    fold, (_, inside) = statement.language.fold, where
    if action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE):
        return None
    # What a view reads is its own affair. A name from WITH is reported in the same way, and may be a view's.
    if inside and fold(inside) not in statement.references.named:
        return None
    if action == sqlite3.SQLITE_FUNCTION:
        return None if name.lower() in statement.language.functions else forbidden(name)
    if action != sqlite3.SQLITE_READ:
        return writes("The statement")
    if found := live.get(fold(table)):
        return found.refusal(fold(name)) if fold(name) in found.withheld else None
    # Where only rows are counted no column is named, and neither is the view that they come through.
    counted = not name and (fold(table) in statement.references.named or any(fold(each) in live for each in views))
    return None if counted or table in statement.routines.calls else outside(table)


def _run(link: sqlite3.Connection, text: str, bounds: Bounds) -> tuple[list[str], Rows]:
    rows, spent = [], 0
    try:
        with closing(link.execute(text)) as cursor:
            for row in islice(cursor, bounds.rows):
                spent += CELL_BYTES * len(row) + sum(len(cell) for cell in row if type(cell) in (str, bytes))
                if spent > bounds.bytes:
                    raise too_large(bounds.bytes)
                rows.append(row)
            return [column[0] for column in cursor.description], rows
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_INTERRUPT:
            raise too_slow(bounds.seconds) from None
        if code == sqlite3.SQLITE_TOOBIG:
            message = f"A value is over {link.getlimit(sqlite3.SQLITE_LIMIT_LENGTH):,} bytes. Ask for less of it."
            raise Refusal("too_large", message, status=413) from None
        if code not in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_MISMATCH):
            raise
        cause = str(error) if str(error) in _HARMLESS else "a function was given a value that it cannot take"
        raise failed(f"{cause}. Check that each argument and calculation suits every row") from None
