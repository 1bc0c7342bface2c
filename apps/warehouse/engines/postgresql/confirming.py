"""Has the server read an agent's statement without running it, and holds what it finds against what the gate found."""

from collections.abc import Callable
from typing import Any

import orjson
import psycopg
from psycopg import generators, pq
from psycopg.pq.abc import PGresult

from apps.warehouse.dialect import Dialect
from apps.warehouse.gate import Statement
from apps.warehouse.gate.refusals import forbidden, outside, rejected_unread

Link = psycopg.Connection[Any]

_LOCKED = """
SELECT relation::int8, relation::regclass::text FROM pg_lock_status()
WHERE pid = pg_backend_pid() AND locktype = 'relation'
"""

# What came with the server has a lower oid. Of the rest, a function is let be if it is compiled, as an extension's
# are, or is declared IMMUTABLE, which is its author's word that it reads no table.
_SUSPECT = "p.oid >= 16384 AND p.provolatile <> 'i' AND p.prolang NOT IN (12, 13)"

_SURVEY = f"""
SELECT 'table', t.written, to_json(ARRAY[n.nspname, c.relname] || ARRAY(
    SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
)), c.oid::int8
FROM unnest($1::text[]) t (written)
JOIN pg_class c ON c.oid = to_regclass(t.written) JOIN pg_namespace n ON n.oid = c.relnamespace
UNION ALL
SELECT 'function', proname::text, NULL, NULL FROM pg_proc p
WHERE proname = ANY ($2::name[]) AND {_SUSPECT} AND pg_function_is_visible(p.oid)
UNION ALL
SELECT 'field', proname::text, NULL, NULL FROM pg_proc p
WHERE proname = ANY ($4::name[]) AND pronargs > 0 AND pronargs - pronargdefaults < 2 AND pg_function_is_visible(p.oid)
  AND (p.oid >= 16384 OR provolatile <> 'i' AND proname = ANY ($3::name[]))
UNION ALL
SELECT 'operator', oprname::text, NULL, NULL FROM pg_operator o
WHERE o.oid >= 16384 AND oprname = ANY ($5::name[]) AND pg_operator_is_visible(o.oid)
  AND (SELECT {_SUSPECT} FROM pg_proc p WHERE p.oid = o.oprcode)
UNION ALL
SELECT 'type', typname::text, NULL, NULL FROM pg_type t
WHERE typname = ANY ($6::name[]) AND t.oid >= 16384 AND (typtype IN ('c', 'd') OR EXISTS (
    SELECT FROM pg_cast WHERE casttarget = t.oid AND (SELECT {_SUSPECT} FROM pg_proc p WHERE p.oid = castfunc)
)) AND NOT EXISTS (SELECT FROM pg_type own WHERE own.typname = t.typname AND own.oid < 16384)
"""


def command(link: Link, text: str) -> PGresult:
    """Goes round psycopg, which would drop every prepared statement on seeing a ROLLBACK."""
    return _result(link, lambda: link.pgconn.send_query(text.encode()))


def confirm(link: Link, dialect: Dialect, statement: Statement) -> list[tuple[str, int]]:
    """Returns the name and type of each result column. The locks that it leaves keep the tables as they were seen."""
    _parse(link, statement.text)
    described = _result(link, lambda: link.pgconn.send_describe_prepared(b""))
    locked = dict(link.execute(_LOCKED).fetchall())
    own = _survey(link, dialect, statement)
    if locked.keys() - own:
        # Reading a view, or a table with a row policy, also locks what that rests on.
        command(link, "ROLLBACK TO unlocked")
        _parse(
            link, " UNION ALL ".join(["SELECT", *(f"SELECT FROM {dialect.quote(*each)}" for each in statement.tables)])
        )
        for stranger in locked.keys() - dict(link.execute(_LOCKED).fetchall()).keys():
            raise outside(locked[stranger])
        _survey(link, dialect, statement)
    return [((described.fname(each) or b"").decode(), described.ftype(each)) for each in range(described.nfields)]


def _survey(link: Link, dialect: Dialect, statement: Statement) -> set[int]:
    """Checks the names as the server resolves them, and returns the tables' oids."""
    spellings, reached = {dialect.quote(*each): each for each in statement.tables}, statement.routines
    # `x.f` may call a listed function only in the forms that came with the server.
    fields = (reached.fields - statement.language.functions, reached.fields)
    names = (spellings, reached.calls, *fields, reached.operators, reached.types)
    rows = link.execute(_SURVEY, [list(each) for each in names], prepare=True).fetchall()
    columns, functions = {spelling: list[str]() for spelling in statement.tables}, set()
    for kind, name, table, _ in rows:
        if kind == "table":
            namespace, found, *columns[spellings[name]] = orjson.loads(table)
            if (namespace, found) != ((meant := statement.tables[spellings[name]]).namespace, meant.table):
                raise outside(f"{namespace}.{found}")
        elif kind == "field":
            functions.add(name)
        else:
            raise forbidden(name, f"has a meaning of its own in this warehouse, where that {kind} could read any table")
    statement.check_columns(columns, functions)
    return {oid for *_, oid in rows if oid}


def _parse(link: Link, text: str) -> None:
    try:
        _result(link, lambda: link.pgconn.send_prepare(b"", text.encode()))
    except (psycopg.ProgrammingError, psycopg.DataError, psycopg.NotSupportedError) as error:
        said = error.diag
        place = f", at character {said.statement_position}" if said.statement_position else ""
        raise rejected_unread("PostgreSQL", f"{said.message_primary}{place}", said.message_hint) from None


def _result(link: Link, send: Callable[[], None]) -> PGresult:
    send()
    result: PGresult = link.wait(generators.execute(link.pgconn))[-1]
    if result.status == pq.ExecStatus.FATAL_ERROR:
        raise psycopg.errors.error_from_result(result)
    return result
