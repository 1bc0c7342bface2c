"""What a PostgreSQL role needs, and all that it has. It asks only the system catalogue, and the role may be absent."""

from collections.abc import Iterator, Mapping
from itertools import count

import orjson

from apps.warehouse.dialect import Dialect
from apps.warehouse.engine import Fetch
from apps.warehouse.rights import Audit, Holding, Need, Power, Right, ledger_need

_LEDGER = """CREATE SCHEMA IF NOT EXISTS {schema};
CREATE TABLE IF NOT EXISTS {table} (
    id text PRIMARY KEY, outcome text NOT NULL, detail text NOT NULL, at timestamptz NOT NULL DEFAULT now()
);"""

# From version 16, a member may be barred from SET ROLE.
_WHO = """
SELECT session_user::text, r.oid IS NOT NULL, pg_has_role(session_user, r.oid,
           CASE WHEN current_setting('server_version_num')::int < 160000 THEN 'MEMBER' ELSE 'SET' END),
       EXISTS (SELECT FROM pg_tables WHERE schemaname = $2 AND tablename = $3)
FROM (SELECT) one LEFT JOIN pg_roles r ON r.rolname = $1
"""

# Each function gives NULL where the role or the object is absent.
_HELD = """
SELECT CASE WHEN $2 = 'SCHEMA' THEN has_schema_privilege(r.oid, n.oid, $3)
            WHEN $2 = 'SEQUENCE' THEN has_sequence_privilege(r.oid, c.oid, $3)
            WHEN wanted.name IS NULL THEN has_table_privilege(r.oid, c.oid, $3)
            ELSE has_column_privilege(r.oid, c.oid, a.attnum, $3) END
FROM pg_roles r JOIN pg_namespace n ON n.nspname = $4::json ->> 0
LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = $4::json ->> 1
LEFT JOIN json_array_elements_text($5::json) wanted (name) ON true
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = wanted.name
WHERE r.rolname = $1
"""

# The role, and each that it belongs to with the first step there. One that it does not inherit is a SET ROLE away.
_HOLDERS = """
WITH RECURSIVE holders (id, through) AS (
    SELECT oid, ''::name FROM pg_roles WHERE rolname = $1
    UNION
    SELECT roleid, coalesce(nullif(through, ''), pg_get_userbyid(roleid))
    FROM holders JOIN pg_auth_members ON member = id
)"""

# An owner's own entries are left to `_OWNED`. Everybody's rights on the system's tables are nobody's choice.
_GRANTED = f"""{_HOLDERS}, objects (kind, place, name, acl, owner, system) AS (
    SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, ARRAY[nspname, relname], part.name, part.acl,
           relowner, nspname IN ('pg_catalog', 'information_schema')
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, LATERAL (
        SELECT NULL::name, relacl UNION ALL
        SELECT attname, attacl FROM pg_attribute WHERE attrelid = c.oid AND attacl IS NOT NULL AND NOT attisdropped
    ) part (name, acl)
    UNION ALL SELECT 'SCHEMA', ARRAY[nspname], NULL, nspacl, nspowner, false FROM pg_namespace
    UNION ALL SELECT 'DATABASE', ARRAY[datname], NULL, datacl, datdba, false FROM pg_database
    WHERE datname = current_database()
)
SELECT privilege_type, kind, to_json(place)::text, to_json(array_remove(array_agg(DISTINCT name), NULL))::text,
       coalesce(through, ''), grantee = 0
FROM objects CROSS JOIN aclexplode(acl) LEFT JOIN holders ON id = grantee
WHERE grantee <> owner AND (id IS NOT NULL OR grantee = 0 AND NOT system)
  AND (kind IN ('TABLE', 'SEQUENCE') OR privilege_type = 'CREATE')
GROUP BY privilege_type, kind, place, name IS NULL, through, grantee = 0
"""

_OWNED = f"""{_HOLDERS}
SELECT DISTINCT type, identity, through FROM holders
JOIN pg_shdepend ON (refclassid, refobjid, deptype) = ('pg_authid'::regclass, id, 'o')
JOIN pg_database d ON datname = current_database() AND (dbid = d.oid OR (classid, objid) = (d.tableoid, d.oid)),
pg_identify_object(classid, objid, 0)
"""

_ATTRIBUTES = ("SUPERUSER", "CREATEROLE", "BYPASSRLS", "CREATEDB", "REPLICATION")
_ROLES = f"""{_HOLDERS}
SELECT rolname, through, rolsuper, rolcreaterole, rolbypassrls, rolcreatedb, rolreplication
FROM holders JOIN pg_roles ON oid = id
"""
_BUILT_IN_WRITERS = ("pg_write_all_data", "pg_write_server_files", "pg_execute_server_program")


def audit(fetch: Fetch, dialect: Dialect, role: str, wanted: Mapping[Right, str]) -> Audit:
    login, exists, is_member, has_ledger = fetch(_WHO, (role, *dialect.ledger))[0]
    named, who = dialect.quote(role), f"role {role}"
    why = "The action writes as this role, and so can do only what the role can."
    needs = [Need("Assay", f"the {who}", "the server", why, exists, _creating(role, dialect))]
    if login != role:
        why, granting = "The connection's login becomes the role to write.", f"GRANT {named} TO {dialect.quote(login)};"
        needs.append(Need(f"login {login}", "SET ROLE", who, why, bool(is_member), granting))
    ledger = _LEDGER.format(schema=dialect.quote(dialect.ledger[0]), table=dialect.quote(*dialect.ledger))
    needs.append(ledger_need(dialect, ledger, held=has_ledger))
    needs += [
        Need(who, str(right), right.on, why, _holds(fetch, role, right), f"GRANT {right.sql(dialect)} TO {named};")
        for right, why in wanted.items()
    ]
    holdings = [
        Holding(Right(privilege, kind, tuple(orjson.loads(place)), tuple(orjson.loads(columns))), through, public)
        for privilege, kind, place, columns, through, public in fetch(_GRANTED, (role,))
    ]
    return Audit(login, needs, sorted(holdings), sorted(_powers(fetch, dialect, role)))


def _creating(role: str, dialect: Dialect) -> str:
    body = (
        f"BEGIN\n    IF NOT EXISTS (SELECT FROM pg_catalog.pg_roles WHERE rolname = {dialect.literal(role)}) THEN\n"
        f"        CREATE ROLE {dialect.quote(role)} NOLOGIN;\n    END IF;\nEND"
    )
    fence = next(each for each in (f"${'_' * length}$" for length in count()) if each not in body)
    return f"DO {fence} {body} {fence};"


def _holds(fetch: Fetch, role: str, right: Right) -> bool:
    place, columns = (orjson.dumps(each).decode() for each in (right.place, right.columns))
    answers = fetch(_HELD, (role, right.kind, right.privilege, place, columns))
    return bool(answers) and all(held for (held,) in answers)


def _powers(fetch: Fetch, dialect: Dialect, role: str) -> Iterator[Power]:
    for name, through, *flags in fetch(_ROLES, (role,)):
        for attribute in (attribute for attribute, is_set in zip(_ATTRIBUTES, flags, strict=True) if is_set):
            yield Power(attribute, "the server", through, True, f"ALTER ROLE {dialect.quote(name)} NO{attribute};")
        if name.startswith("pg_"):
            yield Power(name, "the server", through, name in _BUILT_IN_WRITERS)
    for kind, name, through in fetch(_OWNED, (role,)):
        yield Power("ownership", f"{kind} {name}", through, True)
