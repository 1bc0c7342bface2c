"""Reads what a PostgreSQL database declares."""

from collections.abc import Callable

import orjson

from apps.warehouse.catalogue import Catalogue, ForeignKey, Shape, Table, ValueType
from apps.warehouse.engine import Rows

TYPES: dict[str, ValueType] = {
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


def read_catalogue(fetch: Callable[[str], Rows]) -> Catalogue:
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
    return Catalogue(engine="postgresql", default_namespace=default, tables=list(tables.values()))


def _shape(type_name: str, modifier: int) -> Shape:
    if type_name != "numeric" or modifier < 4:
        return Shape(TYPES.get(type_name, "other"))
    # Eleven bits, signed. A negative scale rounds to tens or more, and leaves no digits after the point.
    scale = (modifier - 4) & 0x7FF
    return Shape("decimal", scale if scale < 0x400 else 0)
