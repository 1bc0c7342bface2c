"""PostgreSQL as a warehouse."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import orjson
import psycopg
from psycopg.adapt import AdaptersMap
from psycopg.types.string import TextLoader
from sqlglot import exp

from apps.core.refusal import Refusal
from apps.warehouse.catalogue import Catalogue, ForeignKey, Shape, Table, ValueType
from apps.warehouse.engine import Decoder, Engine, Grain, Rows, json_float, rejected, timed_out, unavailable

CONNECT_SECONDS = 5
# How long the server has, once its own statement timeout has run out, to say so.
GRACE_SECONDS = 1

_TYPES: dict[str, ValueType] = {
    "int2": "integer",
    "int4": "integer",
    "int8": "integer",
    "numeric": "decimal",
    "float4": "float",
    "float8": "float",
    "bool": "boolean",
    "text": "text",
    "varchar": "text",
    "bpchar": "text",
    "name": "text",
    "citext": "text",
    "uuid": "uuid",
    "date": "date",
    "timestamp": "timestamp",
    "timestamptz": "timestamptz",
    "time": "time",
}

_CONNECT_FAILURES = {
    "password": "it rejected the password. Check the login, and percent-encode any @ : / or % in the password",
    "pg_hba": "its pg_hba.conf does not admit this host or login. Add a rule for them",
    "too many": "it has no connection to spare. Try again, or raise its max_connections",
    "starting up": "it is starting up. Try again",
    "shutting down": "it is shutting down. Try again",
    'role "': "the login does not exist or may not log in. Check the user name",
    'database "': "the database does not exist, or the login may not connect to it. Check its name",
    "resolve": "its host name is unknown. Check the host, and percent-encode any @ : / or % in the password",
    "timeout": "it did not answer in time. Check the host, the port and any firewall",
    "refused": "it refused the connection. Check that it is running, and the host and port",
    "SSL": "TLS could not be agreed. Check sslmode and the certificates",
}

_SESSION = """
SET default_transaction_read_only = on; SET statement_timeout = {milliseconds}; SET TimeZone = 'UTC';
SET DateStyle = 'ISO'; SET IntervalStyle = 'iso_8601'; SET extra_float_digits = 1;
SET standard_conforming_strings = on
"""

_COLUMNS = """
WITH RECURSIVE base (oid, root, modifier) AS (
    SELECT oid, oid, -1 FROM pg_type WHERE typtype <> 'd'
    UNION ALL
    SELECT t.oid, base.root, greatest(t.typtypmod, base.modifier)
    FROM pg_type t JOIN base ON t.typbasetype = base.oid
)
SELECT n.nspname, c.relname, a.attname, t.typname, greatest(a.atttypmod, base.modifier)
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN base ON base.oid = a.atttypid
JOIN pg_type t ON t.oid = base.root
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
  AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  AND has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT')
ORDER BY n.nspname, c.relname, a.attnum
"""

_NAMES = """to_json(ARRAY(
    SELECT a.attname FROM unnest({numbers}) WITH ORDINALITY k (number, position)
    JOIN pg_attribute a ON a.attrelid = {table} AND a.attnum = k.number ORDER BY k.position
))"""

# A query on a parent by plain inheritance also sees its children's rows, which its indexes do not cover.
_KEYS = f"""
SELECT n.nspname, c.relname, i.indisprimary, c.relkind = 'p' OR NOT c.relhassubclass,
       {_NAMES.format(numbers="i.indkey[0:i.indnkeyatts - 1]", table="c.oid")}
FROM pg_index i JOIN pg_class c ON c.oid = i.indrelid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
"""

_FOREIGN_KEYS = f"""
SELECT n.nspname, c.relname, fn.nspname, f.relname,
       {_NAMES.format(numbers="x.conkey", table="c.oid")}, {_NAMES.format(numbers="x.confkey", table="f.oid")}
FROM pg_constraint x
JOIN pg_class c ON c.oid = x.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class f ON f.oid = x.confrelid JOIN pg_namespace fn ON fn.oid = f.relnamespace
WHERE x.contype = 'f' ORDER BY x.conname
"""


def _adapters() -> AdaptersMap:
    """All but plain numbers and booleans arrive as the server spells them.

    That is exact, keeps a decimal's scale, has room for `infinity`, and fits in JSON whatever the type.
    """
    adapters = AdaptersMap(psycopg.adapters)
    for known in psycopg.postgres.types:
        adapters.register_loader(known.array_oid, TextLoader)
        if _TYPES.get(known.name) not in ("integer", "float", "boolean"):
            adapters.register_loader(known.oid, TextLoader)
    return adapters


class _Link(psycopg.Connection[Any]):
    """Gives up on a server that has gone silent, which its own statement timeout cannot do."""

    patience: float = CONNECT_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.errors._WaitTimeout:
            raise psycopg.errors.QueryCanceled("timeout") from None


class PostgreSQL(Engine[_Link]):
    name = "postgresql"
    sqlglot = "postgres"
    calculates_with_times = True
    schemes = ("postgresql", "postgres")

    def placeholder(self, position: int) -> str:
        return f"${position}"

    def parameter(self, value: object) -> object:
        # Sent as text of no type, a value takes the column's: 0.1 then equals a `real` that holds 0.1.
        return value if isinstance(value, int) else str(value)

    def comparable(self, column: str, shape: Shape) -> str:
        return f"CAST({column} AS text)" if shape.type == "other" else column

    def period(self, column: str, shape: Shape, grain: Grain, time_zone: str) -> str:
        zoned = shape.type == "timestamptz"
        local = f"{column} AT TIME ZONE '{time_zone}'" if zoned else f"CAST({column} AS timestamp)"
        return f"CAST(date_trunc('{grain}', {local}) AS date)"

    def contains(self, text: str, part: str) -> str:
        # On a `citext`, strpos itself would ignore case.
        return f"strpos(CAST({text} AS text), {part}) > 0"

    def exact(self, operation: exp.Expr, shape: Shape) -> exp.Expr:
        first = operation.this
        if isinstance(operation, exp.AggFunc) and shape.type == "float":
            # By way of text, since a direct cast keeps only six digits of a `real`.
            value = first.expressions[0] if isinstance(first, exp.Distinct) else first
            value.replace(exp.cast(exp.cast(value, "text"), "decimal"))
        elif isinstance(operation, exp.Div) and shape.type == "integer":
            first.replace(exp.cast(first, "decimal"))
        return operation

    def decoder(self, shape: Shape) -> Decoder | None:
        return _DECODERS.get(shape.type)

    def open(self, url: str, timeout: float) -> _Link:
        try:
            link = _Link.connect(
                url,
                autocommit=True,
                cursor_factory=psycopg.RawCursor,
                context=_adapters(),
                connect_timeout=max(1, int(min(CONNECT_SECONDS, timeout))),
                client_encoding="utf8",
                fallback_application_name="assay",
            )
            link.execute(_SESSION.format(milliseconds=round(timeout * 1000)))
        except (psycopg.ProgrammingError, ValueError):
            message = "The connection string is malformed. Check its options, and percent-encode the password."
            raise Refusal("invalid_url", message) from None
        except psycopg.Error as error:
            raise unavailable(connect_failure(error)) from None
        link.patience = timeout + GRACE_SECONDS
        return link

    def fetch(self, link: _Link, sql: str, parameters: Sequence[object], timeout: float) -> Rows:
        try:
            return link.execute(sql.encode(), parameters).fetchall()
        except psycopg.errors.QueryCanceled:
            raise timed_out(timeout) from None
        except psycopg.DataError as error:
            # Its message can quote a cell that the product does not show.
            raise rejected(f"a value does not fit its use ({type(error).__name__})") from None
        except psycopg.Error as error:
            if link.broken or error.sqlstate is None:
                raise unavailable("the connection was lost. Try again") from None
            raise rejected(error.diag.message_primary or error.sqlstate) from None

    def catalogue(self, fetch: Callable[[str], Rows]) -> Catalogue:
        tables: dict[tuple[str, str], Table] = {}
        for namespace, name, column, type_name, modifier in fetch(_COLUMNS):
            if (namespace, name) not in tables:
                tables[namespace, name] = Table(namespace=namespace, name=name)
            tables[namespace, name].columns[column] = _shape(type_name, modifier)
        for namespace, name, primary, enforced, names in fetch(_KEYS):
            if table := tables.get((namespace, name)):
                columns = orjson.loads(names)
                table.primary_key = columns if primary else table.primary_key
                table.unique += [columns] if enforced else []
        for namespace, name, to_namespace, to_name, names, to_names in fetch(_FOREIGN_KEYS):
            if table := tables.get((namespace, name)):
                pairs = list(zip(orjson.loads(names), orjson.loads(to_names), strict=True))
                table.foreign_keys.append(ForeignKey(columns=pairs, namespace=to_namespace, table=to_name))
        default = fetch("SELECT current_schema()")[0][0] or "public"
        return Catalogue(engine=self.name, default_namespace=default, tables=list(tables.values()))


def connect_failure(error: psycopg.Error) -> str:
    # A quoted name may hold any of the words.
    said = re.sub(r"""(["']).*?\1""", '""', str(error))
    causes = (cause for words, cause in _CONNECT_FAILURES.items() if words in said)
    return next(causes, "connecting failed. Check that it is running, and the address")


def _shape(type_name: str, modifier: int) -> Shape:
    if type_name != "numeric" or modifier < 4:
        return Shape(_TYPES.get(type_name, "other"))
    # Eleven bits, signed. A negative scale rounds to tens or more, and leaves no digits after the point.
    scale = (modifier - 4) & 0x7FF
    return Shape("decimal", scale if scale < 0x400 else 0)


def _integer(value: float | str) -> int | str:
    """The sum of a bigint is a numeric, which arrives as text. Past 64 bits it stays so, as JSON libraries need."""
    whole = int(value)
    if isinstance(value, float) and whole != value:
        raise ValueError
    return whole if -(2**63) <= whole < 2**63 else str(whole)


def _timestamp(text: str) -> str:
    try:
        return datetime.fromisoformat(text).isoformat()
    except ValueError:
        return text


_DECODERS: dict[ValueType, Decoder] = {
    "integer": _integer,
    "float": json_float,
    "timestamp": _timestamp,
    "timestamptz": _timestamp,
}
