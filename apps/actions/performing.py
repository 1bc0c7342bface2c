"""Writes a change exactly once, and finds out afterwards whether it was written.

The warehouse's own act ledger decides. A write inserts its id there first, in its own transaction. Recovery inserts
`aborted` under the same id, and whichever insert commits is the truth: merely looking would miss a write in flight.
"""

from collections.abc import Iterator
from functools import partial

from pydantic import TypeAdapter

from apps.actions import statements
from apps.actions.changes import Image, Parts, RowChange, Write
from apps.actions.contract import Contract
from apps.actions.hazards import drifted, elsewhere, identity, require_harmless
from apps.actions.rows import Fetch, Found, require_as_seen, require_room, the_one
from apps.core.refusal import Refusal
from apps.warehouse.client import Warehouse
from apps.warehouse.dialect import Dialect
from apps.warehouse.engine import InDoubt, Rows, Transaction, violated

# How long recovery waits for a write that is still in flight.
SETTLING_SECONDS = 4

_KEYS = TypeAdapter(list[Image])


def look_ahead(contract: Contract, write: Write, database: str, fetch: Fetch) -> None:
    """What a write would check, as far as reading can."""
    _require_same([(contract, write)], database, identity(contract, fetch))
    require_harmless(contract, {row.verb for row in write.rows}, fetch)
    _require_fresh(contract, write, fetch)


def perform(warehouse: Warehouse, database: str, invocation: str, approved: str, parts: Parts) -> list[Write]:
    """Returns the writes as they were stored. After a refusal nothing was; after `InDoubt`, only `settle` knows."""
    return warehouse.write(partial(_perform, database, invocation, approved, parts))


def settle(warehouse: Warehouse, database: str, invocation: str, parts: Parts) -> list[Write] | None:
    """The writes if they were made. Otherwise None, and from now on they never can be."""
    dialect = warehouse.engine

    def decide(transaction: Transaction) -> dict[str, tuple[str, str]]:
        _require_same(parts, database, identity(parts[0][0], transaction.run))
        _enter(transaction, dialect, invocation, "aborted", "")
        ids = ", ".join(map(dialect.placeholder, (1, 2)))
        sql = f"SELECT id, outcome, detail FROM {dialect.quote(*dialect.ledger)} WHERE id IN ({ids})"
        return {name: rest for name, *rest in transaction.run(sql, [invocation, _keys_of(invocation)])}

    entries = warehouse.write(decide, SETTLING_SECONDS)
    if entries[invocation][0] != "performed":
        return None
    settled = [write.model_copy(deep=True) for _, write in parts]
    rows = [row for write in settled for row in write.rows]
    chosen = _KEYS.validate_json(entries[_keys_of(invocation)][1]) if _keys_of(invocation) in entries else []
    for row, key in zip(rows, chosen or [row.key for row in rows], strict=True):
        row.key, row.whole = key, None
    return settled


def _perform(database: str, invocation: str, approved: str, parts: Parts, transaction: Transaction) -> list[Write]:
    dialect, fetch, done = parts[0][0].dialect, transaction.run, list[Write]()
    if not (entered := _enter(transaction, dialect, invocation, "performed", approved)):
        raise InDoubt
    _require_same(parts, database, entered[0][0])
    # Every row is compared before any is written, since one write's triggers may touch another's row.
    for contract, write in _each_as_its_role(_in_locking_order(parts), transaction):
        _require_fresh(contract, write, fetch, locking=True)
    for contract, write in _each_as_its_role(parts, transaction):
        if done:
            # Two writes that each pass a condition may break it together.
            _require_fresh(contract, write, fetch, whole=False)
        done.append(write.model_copy(update={"rows": [_write(contract, write, row, fetch) for row in write.rows]}))
    stored = [(contract, write) for (contract, _), write in zip(parts, done, strict=True)]
    for contract, write in _each_as_its_role(stored, transaction):
        # Only now is the table locked against any change to itself.
        has_trigger = require_harmless(contract, {row.verb for row in write.rows}, fetch)
        # A trigger, or a later write, may have altered a row since its statement gave it back.
        for row in (row for row in write.rows if (has_trigger or len(parts) > 1) and row.key and row.after is not None):
            found = the_one(contract, fetch(*statements.looking(contract, row)))
            _require_as_shown(contract, row, found)
            row.whole = found.whole
    if any(len(row.key) < len(contract.key) for contract, write in parts for row in write.rows):
        keys = _KEYS.dump_json([row.key for write in done for row in write.rows])
        _enter(transaction, dialect, _keys_of(invocation), "keys", keys.decode())
    return done


def _in_locking_order(parts: Parts) -> Parts:
    """A part to each row, in an order that every write shares, so that two never wait for each other."""
    rows = [(contract, write.model_copy(update={"rows": [row]})) for contract, write in parts for row in write.rows]
    return sorted(rows, key=lambda part: (part[0].table, repr(sorted(part[1].rows[0].key.items()))))


def _each_as_its_role(parts: Parts, transaction: Transaction) -> Iterator[tuple[Contract, Write]]:
    """The link has the first one's role already."""
    differ = len({contract.manifest.role for contract, _ in parts}) > 1
    for contract, write in parts:
        if differ:
            transaction.assume(contract.manifest.role)
        yield contract, write


def _require_fresh(
    contract: Contract, write: Write, fetch: Fetch, *, locking: bool = False, whole: bool = True
) -> None:
    """That the rows are still as they were shown, and the conditions still hold."""
    for row in write.rows:
        if row.before is None:
            require_room(contract, row, fetch, backwards=write.reversed)
        else:
            # Locking takes the right to update, which a delete lacks. It is judged again by what it gives back.
            sql = statements.looking(contract, row, backwards=write.reversed, locking=locking and row.verb == "update")
            require_as_seen(contract, row, the_one(contract, fetch(*sql)), whole=whole)


def _write(contract: Contract, write: Write, row: RowChange, fetch: Fetch) -> RowChange:
    fetched = fetch(*statements.writing(contract, row, backwards=write.reversed))
    if not fetched and row.verb != "delete":
        raise violated("a trigger or a policy, which left the row out")
    found = the_one(contract, fetched)
    if row.after is None:
        require_as_seen(contract, row, found, whole=False)
        return row
    _require_as_shown(contract, row, found)
    return RowChange(key=found.part(contract.key), before=row.before, after=found.part(row.after), whole=found.whole)


def _require_as_shown(contract: Contract, row: RowChange, found: Found) -> None:
    for name, cell in (row.key | (row.after or {})).items():
        if name not in contract.computed and not contract.columns[name].kept(cell, found.image[name]):
            message = f"Nothing was written: the warehouse would have stored another {name} than the one shown."
            raise Refusal("not_as_shown", f"{message} A trigger or the column's type alters it.", status=409)


def _require_same(parts: Parts, database: str, found: str) -> None:
    if found != database:
        raise drifted(elsewhere(parts[0][0]))


def _enter(transaction: Transaction, dialect: Dialect, *entry: str) -> Rows:
    """Gives the database's identity, or nothing if the id is taken."""
    values = ", ".join(map(dialect.placeholder, (1, 2, 3)))
    sql = f"INSERT INTO {dialect.quote(*dialect.ledger)} (id, outcome, detail) VALUES ({values})"
    return transaction.run(f"{sql} ON CONFLICT (id) DO NOTHING RETURNING {dialect.identity}", entry)


def _keys_of(invocation: str) -> str:
    """The id of a second entry, which holds the keys that the warehouse chose for new rows."""
    return f"{invocation}.keys"
