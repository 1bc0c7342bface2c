"""Reads how a SQLite table takes a write, and what a write needs of the file."""

import os
import re
from pathlib import Path

from apps.warehouse.dialect import Dialect
from apps.warehouse.engine import Fetch
from apps.warehouse.rights import Audit, Need, Workings, ledger_need

_LEDGER = """CREATE TABLE IF NOT EXISTS {table} (
    id text PRIMARY KEY, outcome text NOT NULL, detail text NOT NULL, at text NOT NULL DEFAULT CURRENT_TIMESTAMP
);"""

# A primary key that has no index of its own is the row id, which SQLite chooses.
_COLUMNS = """
SELECT name, "notnull", hidden > 1 OR dflt_value IS NOT NULL
           OR pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'), hidden > 1
FROM pragma_table_xinfo(?1) WHERE hidden <> 1
"""
_TRIGGERS = "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE ORDER BY 1"
# SQLite keeps only a trigger's text. Its verb is the first that stands outside quotes and comments.
_WORDS = re.compile(r"""(["'`]).*?\1|\[.*?]|--[^\n]*|/\*.*?\*/|(?P<word>[\w$]+)""", re.DOTALL)


def read_workings(fetch: Fetch, table: str) -> Workings | None:
    if not (columns := fetch(_COLUMNS, (table,))):
        return None
    not_null, defaulted, computed = (frozenset(row[0] for row in columns if row[at]) for at in range(1, 4))
    triggers = [(name, _verb(sql)) for name, sql in fetch(_TRIGGERS, (table,))]
    return Workings(frozenset(row[0] for row in columns), not_null, defaulted, computed, triggers)


def audit(fetch: Fetch, dialect: Dialect) -> Audit:
    file = Path(fetch("SELECT file FROM pragma_database_list WHERE name = 'main'", ())[0][0])
    may_write = os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)
    why = "SQLite has no roles. It writes the file, and a journal beside it."
    ledger = _LEDGER.format(table=dialect.quote(*dialect.ledger))
    needs = [
        Need("Assay's system user", "write permission", "the database's file and its folder", why, may_write, None),
        ledger_need(dialect, ledger, held=bool(fetch(_COLUMNS, dialect.ledger[1:]))),
    ]
    return Audit(None, needs)


def _verb(trigger: str) -> str:
    words = ((each["word"] or "").lower() for each in _WORDS.finditer(trigger))
    return next(word for word in words if word in ("insert", "update", "delete"))
