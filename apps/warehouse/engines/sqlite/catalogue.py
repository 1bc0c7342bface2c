"""Reads what a SQLite file declares."""

import re
from collections import defaultdict
from collections.abc import Callable

from sqlglot import exp

from apps.core.refusal import Refusal
from apps.warehouse.catalogue import ForeignKey, Shape, Table, ValueType
from apps.warehouse.engine import Rows

NAMESPACE = "main"

Fetch = Callable[[str], Rows]

# In order: the first pattern found in a declared type decides.
_TYPES: list[tuple[str, ValueType]] = [
    ("BOOL", "boolean"),
    ("TIMESTAMPTZ|TIMESTAMP.* WITH TIME ZONE", "timestamptz"),
    ("DATETIME|TIMESTAMP", "timestamp"),
    ("DATE", "date"),
    ("TIME", "time"),
    ("INT", "integer"),
    ("CHAR|CLOB|TEXT|UUID", "text"),
    ("REAL|FLOA|DOUB", "float"),
    ("DEC|NUM|MONEY", "decimal"),
]

_RELATIONS = """
SELECT name FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow' AND name NOT GLOB 'sqlite_*' ORDER BY name
"""
_COLUMNS = "SELECT name, type, pk FROM pragma_table_xinfo({}) WHERE hidden <> 1 ORDER BY cid"
_UNIQUE = """
SELECT i.name, c.name FROM pragma_index_list({}) i, pragma_index_info(i.name) c
WHERE i."unique" AND NOT i.partial ORDER BY c.seqno
"""
_FOREIGN_KEYS = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list({}) ORDER BY id, seq'


def read_tables(fetch: Fetch) -> list[Table]:
    tables = {_folded(name): table for (name,) in fetch(_RELATIONS) if (table := _table(fetch, name))}
    for table in tables.values():
        keys = defaultdict[tuple[int, bytes], list[tuple[str, str | None]]](list)
        for number, target, column, to_column in fetch(_about(table.name, _FOREIGN_KEYS)):
            keys[number, _folded(target)].append((column, to_column))
        for (_, target), pairs in keys.items():
            if target in tables:
                _add_foreign_key(table, tables[target], pairs)
    return list(tables.values())


def _about(table: str, query: str) -> str:
    return query.format(exp.Literal.string(table).sql("sqlite"))


def _folded(name: str) -> bytes:
    """SQLite ignores the case of ASCII letters, and of no others."""
    return name.encode().lower()


def _table(fetch: Fetch, name: str) -> Table | None:
    try:
        columns = fetch(_about(name, _COLUMNS))
    except Refusal as refusal:
        if refusal.status >= 500:
            raise
        # A view over a table that is gone, or a virtual table whose module is absent: nothing can read it.
        return None
    key = [column for column, _, position in sorted(columns, key=lambda row: row[2]) if position]
    indexes = defaultdict[str, list[str]](list)
    for index, column in fetch(_about(name, _UNIQUE)):
        indexes[index].append(column)
    return Table(
        namespace=NAMESPACE,
        name=name,
        columns={column: _shape(declared.upper()) for column, declared, _ in columns},
        primary_key=key,
        # An index on an expression has no column name there.
        unique=[each for each in (key, *indexes.values()) if each and all(each)],
    )


def _shape(declared: str) -> Shape:
    found: ValueType = next((found for pattern, found in _TYPES if re.search(pattern, declared)), "other")
    scale = re.search(r",\s*(\d+)\s*\)", declared) if found == "decimal" else None
    return Shape(found, int(scale[1]) if scale else None)


def _add_foreign_key(table: Table, target: Table, pairs: list[tuple[str, str | None]]) -> None:
    """A reference may spell its columns in another case, or leave them out to mean the primary key."""
    spelled = {_folded(column): column for column in target.columns}
    referenced = [spelled.get(_folded(to), to) for _, to in pairs if to] or target.primary_key
    if len(referenced) == len(pairs):
        columns = [(column, to) for (column, _), to in zip(pairs, referenced, strict=True)]
        table.foreign_keys.append(ForeignKey(columns=columns, namespace=NAMESPACE, table=target.name))
