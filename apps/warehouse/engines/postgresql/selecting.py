"""Runs an agent's own statement on PostgreSQL."""

import re

import orjson
import psycopg
from psycopg import pq, sql

from apps.warehouse.catalogue import Shape, ValueType
from apps.warehouse.dialect import Dialect
from apps.warehouse.engine import CELL_BYTES, Bounds, Rows, Selection, decoded, failed, too_large, too_slow
from apps.warehouse.engines.postgresql.catalogue import TYPES
from apps.warehouse.engines.postgresql.confirming import Link, command, confirm
from apps.warehouse.gate import Statement

_FULL = "assay result full"

# libpq takes in a whole row, however large, so it is the server that counts the bytes, and fails at the row that passes
# the limit. Only a plain SELECT can stand in a FROM, so this also rules out INTO and any write.
_BOUNDED = f"""
SELECT to_json(ARRAY[{{columns}}]) FROM (
    SELECT *, sum(octet_length(ROW(q.*)::text) + {{overhead}}) OVER (ROWS UNBOUNDED PRECEDING) AS spent
    FROM (SELECT * FROM (\n{{text}}\n) q LIMIT {{bounds.rows}}) q {{renamed}}
) q WHERE CASE WHEN spent <= {{bounds.bytes}} THEN true ELSE ('{_FULL} ' || spent)::boolean END
"""

# An error's message can quote a cell, of up to a gigabyte, so it is cut before it is sent. A block cannot return rows,
# so they pass through a setting that ends with the transaction. A cursor would do too, but never runs in parallel.
_CAUGHT = """
SET LOCAL assay.statement = {};
DO $$ DECLARE result text; BEGIN
    EXECUTE current_setting('assay.statement') INTO result;
    PERFORM set_config('assay.result', result, true);
EXCEPTION WHEN OTHERS THEN
    RAISE USING ERRCODE = SQLSTATE, MESSAGE = left(SQLERRM, 200);
END $$;
SHOW assay.result
"""

_ADVICE = {
    "DivisionByZero": "Divide by NULLIF(x, 0)",
    "CardinalityViolation": "A subquery that is used as a value gave several rows",
    "InsufficientPrivilege": "The connection's login may not read that",
}


def select(link: Link, dialect: Dialect, statement: Statement, bounds: Bounds) -> Selection:
    command(link, "BEGIN READ ONLY; SAVEPOINT unlocked")
    try:
        columns = [(name, _type(oid)) for name, oid in confirm(link, dialect, statement)]
        rows = _run(link, statement.text, [kind for _, kind in columns], bounds)
    finally:
        if link.pgconn.transaction_status in (pq.TransactionStatus.INTRANS, pq.TransactionStatus.INERROR):
            command(link, "ROLLBACK")
    # An integer here is one already: a sum that might not be comes as a decimal.
    decoders = [None if kind == "integer" else dialect.decoder(Shape(kind)) for _, kind in columns]
    return Selection(columns, decoded(rows, decoders) if any(decoders) else rows)


def _run(link: Link, text: str, types: list[ValueType], bounds: Bounds) -> Rows:
    names = [f"c{index}" for index in range(len(types))]
    bounded = _BOUNDED.format(
        columns=", ".join(["to_json(count(*))", *map(_gathered, names, types)]),
        renamed=f"({', '.join(names)})" if names else "",
        overhead=len(names) * CELL_BYTES,
        text=text,
        bounds=bounds,
    )
    try:
        result = command(link, _CAUGHT.format(sql.quote(bounded, link)))
    except psycopg.Error as error:
        if link.broken or error.sqlstate is None:
            raise
        if isinstance(error, psycopg.errors.QueryCanceled):
            raise too_slow(bounds.seconds) from None
        if _FULL in (error.diag.message_primary or ""):
            raise too_large(bounds.bytes) from None
        name = type(error).__name__
        advice = _ADVICE.get(name, "Check that each cast, argument and calculation suits every row")
        raise failed(f"{re.sub('(?<=.)(?=[A-Z])', ' ', name).lower()} ({error.sqlstate}). {advice}") from None
    count, *columns = orjson.loads(result.get_value(0, 0) or b"")
    return list(zip(*columns, strict=True)) if count and columns else [()] * count


def _gathered(name: str, kind: ValueType) -> str:
    """All but plain numbers and booleans come as the server spells them, which a cast to text would not keep."""
    if kind in ("integer", "float", "boolean"):
        return f"json_agg({name})"
    return f"json_agg(CASE WHEN num_nulls({name}) = 0 THEN concat({name}) END)"


def _type(oid: int) -> ValueType:
    # The registry also finds a type by the oid of its array.
    known = psycopg.postgres.types.get(oid)
    return TYPES.get(known.name, "other") if known and known.oid == oid else "other"
