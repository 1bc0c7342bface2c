"""Reads what a PostgreSQL database declares."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import orjson

from apps.warehouse.catalogue import PUBLISHED_MARK, Catalogue, ForeignKey, Shape, Table, ValueType
from apps.warehouse.engine import Rows
from apps.warehouse.engines.postgresql.dialect import PostgreSQLDialect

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

_VISIBLE = f"""c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
  AND n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', '{PostgreSQLDialect.ledger[0]}')
  AND has_schema_privilege(n.oid, 'USAGE')"""

# `relhassubclass` stays set after the last child has gone, and `pg_partition_tree` would wait for locks.
# An extension's relations are left out: pg_stat_statements, for one, shows the text of other people's statements.
_RELATIONS = f"""
WITH leaves AS (
    SELECT pg_partition_root(oid) AS root, count(*) AS number, bool_or(relkind = 'f') AS remote
    FROM pg_class WHERE relispartition AND relkind IN ('r', 'f') GROUP BY 1
)
SELECT c.oid::int8, n.nspname, c.relname,
       c.relkind IN ('r', 'p') AND leaves.remote IS NOT TRUE AND c.oid NOT IN (SELECT inhrelid FROM pg_inherits),
       c.relkind <> 'p' AND c.oid IN (SELECT inhparent FROM pg_inherits), leaves.number, coalesce(d.description, '')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN leaves ON leaves.root = c.oid
LEFT JOIN pg_description d ON (d.objoid, d.classoid, d.objsubid) = (c.oid, 'pg_class'::regclass, 0)
WHERE {_VISIBLE} AND NOT starts_with(coalesce(d.description, ''), '{PUBLISHED_MARK}')
  AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')
ORDER BY n.nspname, c.relname
"""

_COLUMNS = f"""
WITH RECURSIVE domains (oid, root, modifier) AS (
    SELECT oid, typbasetype, typtypmod FROM pg_type WHERE typtype = 'd'
    UNION ALL
    SELECT domains.oid, t.typbasetype, greatest(t.typtypmod, domains.modifier)
    FROM domains JOIN pg_type t ON t.oid = domains.root AND t.typtype = 'd'
), enums AS (
    SELECT enumtypid AS oid, json_agg(enumlabel ORDER BY enumsortorder) AS labels FROM pg_enum GROUP BY 1
)
SELECT c.oid::int8, a.attname, t.typname, greatest(a.atttypmod, domains.modifier), enums.labels, d.description
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN domains ON domains.oid = a.atttypid
JOIN pg_type t ON t.oid = coalesce(domains.root, a.atttypid) AND t.typtype <> 'd'
LEFT JOIN enums ON enums.oid = t.oid
LEFT JOIN pg_description d ON (d.objoid, d.classoid, d.objsubid) = (c.oid, 'pg_class'::regclass, a.attnum)
WHERE {_VISIBLE} AND has_column_privilege(c.oid, a.attnum, 'SELECT') ORDER BY a.attnum
"""

_NAMES = """to_json(ARRAY(
    SELECT (SELECT attname FROM pg_attribute WHERE attrelid = {table} AND attnum = k.number)
    FROM unnest({numbers}) WITH ORDINALITY k (number, position) ORDER BY k.position
))"""

_KEYS = f"""
SELECT c.oid::int8, i.indisprimary, {_NAMES.format(numbers="i.indkey[0:i.indnkeyatts - 1]", table="c.oid")}
FROM pg_index i JOIN pg_class c ON c.oid = i.indrelid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE {_VISIBLE} AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL ORDER BY i.indexrelid
"""

# A reference to a partitioned table is copied, on the same table, for each partition there. The copies are left out.
_FOREIGN_KEYS = f"""
SELECT coalesce(pg_partition_root(c.oid), c.oid)::int8, c.oid::int8, fn.nspname, f.relname,
       {_NAMES.format(numbers="x.conkey", table="c.oid")}, {_NAMES.format(numbers="x.confkey", table="f.oid")}
FROM pg_constraint x JOIN pg_class c ON c.oid = x.conrelid
JOIN pg_class f ON f.oid = x.confrelid JOIN pg_namespace fn ON fn.oid = f.relnamespace
WHERE x.contype = 'f' AND NOT (c.relispartition AND c.relkind = 'p')
  AND NOT EXISTS (SELECT FROM pg_constraint p WHERE p.oid = x.conparentid AND p.conrelid = x.conrelid)
ORDER BY x.conname, c.oid
"""

_VIEW_SOURCES = """
SELECT DISTINCT r.ev_class::int8, d.refobjid::int8, a.attname FROM pg_rewrite r
JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = ('pg_rewrite'::regclass, r.oid, 'pg_class'::regclass)
JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
WHERE r.ev_class >= 16384 AND r.ev_type = '1' AND d.refobjid <> r.ev_class ORDER BY 1, 2, 3
"""


def read_catalogue(fetch: Callable[[str], Rows]) -> Catalogue:
    tables: dict[int, Table] = {}
    inherited, partitions = set[int](), dict[int, int]()
    for oid, namespace, name, stored, has_children, leaves, comment in fetch(_RELATIONS):
        tables[oid] = Table(namespace=namespace, name=name, self_contained=stored and not has_children, comment=comment)
        partitions[oid] = leaves or 0
        if has_children:
            inherited.add(oid)
    _add_columns(tables, fetch(_COLUMNS))
    for oid, primary, names in fetch(_KEYS):
        if table := tables.get(oid):
            columns = orjson.loads(names)
            table.primary_key = columns if primary else table.primary_key
            # A query on a parent by plain inheritance also sees its children's rows, which its indexes do not cover.
            table.unique += [] if oid in inherited else [columns]
    _add_foreign_keys(tables, partitions, fetch(_FOREIGN_KEYS))
    for view, source, column in fetch(_VIEW_SOURCES):
        if view in tables and source in tables:
            tables[view].reads.append((tables[source].namespace, tables[source].name, column))
    default = fetch("SELECT current_schema()")[0][0] or "public"
    readable = [table for table in tables.values() if table.columns]
    return Catalogue(engine="postgresql", default_namespace=default, tables=readable)


def _add_columns(tables: dict[int, Table], rows: Rows) -> None:
    for oid, column, type_name, modifier, labels, comment in rows:
        if table := tables.get(oid):
            table.columns[column] = _shape(type_name, modifier)
            if labels:
                table.codes[column] = orjson.loads(labels)
            if comment:
                table.comments[column] = comment


def _add_foreign_keys(tables: dict[int, Table], partitions: dict[int, int], rows: Rows) -> None:
    """A partitioned table also takes a key that at least half of its partitions declare, and none contradicts.

    Fewer than half may be a column that refers to another table in each partition.
    """
    by_partitions = defaultdict[tuple[int, frozenset[str]], list[tuple[int, ForeignKey]]](list)
    for root, holder, namespace, name, names, to_names in rows:
        pairs = list(zip(orjson.loads(names), orjson.loads(to_names), strict=True))
        key = ForeignKey(columns=pairs, namespace=namespace, table=name)
        if holder in tables:
            tables[holder].foreign_keys.append(key)
        elif root in tables:
            by_partitions[root, frozenset(dict(pairs))].append((holder, key))
    for (root, _), declared in by_partitions.items():
        holders, keys = zip(*declared, strict=True)
        agreed = all(key == keys[0] for key in keys) and 2 * len(set(holders)) >= partitions[root]
        if agreed and keys[0] not in tables[root].foreign_keys:
            tables[root].foreign_keys.append(keys[0])


@lru_cache(maxsize=256)
def _shape(type_name: str, modifier: int) -> Shape:
    if type_name != "numeric" or modifier < 4:
        return Shape(TYPES.get(type_name, "other"), padded=type_name == "bpchar")
    # Eleven bits, signed. A negative scale rounds to tens or more, and leaves no digits after the point.
    scale = (modifier - 4) & 0x7FF
    return Shape("decimal", scale if scale < 0x400 else 0)
