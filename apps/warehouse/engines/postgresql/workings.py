"""Reads how a PostgreSQL table takes a write. It asks only the system catalogue, so the login needs no right."""

from apps.warehouse.engine import Fetch
from apps.warehouse.rights import Workings

# A cast to regclass would need USAGE on the schema.
_TABLE = """SELECT c.oid::int8, c.relrowsecurity FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname = $1 AND c.relname = $2 AND c.relkind IN ('r', 'p', 'v', 'm', 'f')"""

_COLUMNS = """
SELECT attname, attnotnull OR typnotnull, atthasdef OR attidentity <> '' OR typdefault IS NOT NULL,
       attgenerated <> '', attidentity = 'a', typname, atttypmod - 4
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
"""

# An identity column's sequence is not among these, and drawing on it takes no right.
_SEQUENCES = """
SELECT DISTINCT n.nspname, s.relname FROM pg_attrdef a
JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = ('pg_attrdef'::regclass, a.oid, 'pg_class'::regclass)
JOIN pg_class s ON s.oid = d.refobjid AND s.relkind = 'S' JOIN pg_namespace n ON n.oid = s.relnamespace
WHERE a.adrelid = $1 ORDER BY 1, 2
"""

_TRIGGERS = """
SELECT DISTINCT tgname, verb FROM pg_trigger
JOIN (VALUES (4, 'insert'), (8, 'delete'), (16, 'update')) verbs (flag, verb) ON tgtype & flag <> 0
WHERE $1 IN (tgrelid, pg_partition_root(tgrelid)::oid) AND NOT tgisinternal AND tgenabled <> 'D' ORDER BY 1, 2
"""

_POLICIES = """
SELECT polname FROM pg_policy WHERE polrelid = $1 AND (0 = ANY (polroles) OR EXISTS (
    SELECT FROM pg_roles me, pg_roles named
    WHERE me.rolname = $2 AND named.oid = ANY (polroles) AND pg_has_role(me.oid, named.oid, 'USAGE')
)) ORDER BY 1
"""


def read_workings(fetch: Fetch, namespace: str, table: str, role: str | None) -> Workings | None:
    if not (found := fetch(_TABLE, (namespace, table))):
        return None
    # As text, so that the server reads it as an oid.
    about, is_secured = (str(found[0][0]),), found[0][1]
    columns = fetch(_COLUMNS, about)
    not_null, defaulted, computed, numbered = (frozenset(row[0] for row in columns if row[at]) for at in range(1, 5))
    return Workings(
        columns=frozenset(row[0] for row in columns),
        not_null=not_null,
        defaulted=defaulted,
        computed=computed,
        numbered=numbered,
        triggers=fetch(_TRIGGERS, about),
        sequences=fetch(_SEQUENCES, about),
        lengths={name: size for name, *_, kind, size in columns if kind in ("varchar", "bpchar") and size > 0},
        ranges={name: ends for name, *_, kind, size in columns if (ends := _range(kind, size))},
        policies=[name for (name,) in fetch(_POLICIES, (*about, role))] if is_secured else None,
    )


def _range(kind: str, modifier: int) -> tuple[str, str] | None:
    if kind in ("int2", "int4"):
        half = 2 ** (8 * int(kind[-1]) - 1)
        return str(-half), str(half - 1)
    digits, places = divmod(modifier, 2**16)
    if kind != "numeric" or not 0 <= places <= digits <= 37:
        return None
    most = f"{'9' * (digits - places) or 0}.{'9' * places or 0}"
    return f"-{most}", most
