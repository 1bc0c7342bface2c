"""Writes a change exactly once, and finds out afterwards whether it was written.

The warehouse's own act ledger decides. A write inserts its id there first, in its own transaction. Recovery inserts
`aborted` under the same id, and whichever insert commits is the truth: merely looking would miss a write in flight.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from pydantic import TypeAdapter

from apps.actions import statements
from apps.actions.changes import Image, RowChange, Write
from apps.actions.contract import Contract
from apps.actions.rows import Fetch, require_as_seen, require_room, the_one
from apps.core.refusal import Refusal
from apps.warehouse.client import Warehouse
from apps.warehouse.dialect import Dialect
from apps.warehouse.engine import InDoubt, Transaction, violated

Parts = Sequence[tuple[Contract, Write]]

# How long recovery waits for a write that is still in flight.
SETTLING_SECONDS = 4

_KEYS = TypeAdapter(list[Image])


def require_fresh(contract: Contract, write: Write, fetch: Fetch, *, locking: bool = False, whole: bool = True) -> None:
    """That the rows are still as they were shown, and the conditions still hold."""
    for row in write.rows:
        if row.before is None:
            require_room(contract, row, fetch, backwards=write.reversed)
        else:
            # Locking takes the right to update, which a delete lacks. It is judged again by what it gives back.
            sql = statements.looking(contract, row, backwards=write.reversed, locking=locking and row.verb == "update")
            require_as_seen(contract, row, the_one(contract, fetch(*sql)), whole=whole)


def perform(warehouse: Warehouse, invocation: str, approved: str, parts: Parts) -> list[Write]:
    """Returns the writes as they were stored. After a refusal nothing was; after `InDoubt`, only `settle` knows."""
    return warehouse.write(partial(_perform, invocation, approved, parts))


def settle(warehouse: Warehouse, invocation: str, writes: Sequence[Write]) -> list[Write] | None:
    """The writes if they were made. Otherwise None, and from now on they never can be."""
    dialect = warehouse.engine

    def decide(transaction: Transaction) -> dict[str, tuple[str, str]]:
        _enter(transaction, dialect, invocation, "aborted", "")
        ids = ", ".join(map(dialect.placeholder, (1, 2)))
        sql = f"SELECT id, outcome, detail FROM {dialect.quote(*dialect.ledger)} WHERE id IN ({ids})"
        return {name: rest for name, *rest in transaction.run(sql, [invocation, _keys_of(invocation)])}

    entries = warehouse.write(decide, SETTLING_SECONDS)
    if entries[invocation][0] != "performed":
        return None
    settled = [write.model_copy(deep=True) for write in writes]
    rows = [row for write in settled for row in write.rows]
    chosen = _KEYS.validate_json(entries[_keys_of(invocation)][1]) if _keys_of(invocation) in entries else []
    for row, key in zip(rows, chosen or [row.key for row in rows], strict=True):
        row.key, row.whole = key, None
    return settled


def _perform(invocation: str, approved: str, parts: Parts, transaction: Transaction) -> list[Write]:
    dialect, fetch, done = parts[0][0].dialect, transaction.run, list[Write]()
    if not _enter(transaction, dialect, invocation, "performed", approved):
        raise InDoubt
    # Every row is compared before any is written, since one write's triggers may touch another's row.
    for contract, write in _each_as_its_role(_in_locking_order(parts), transaction):
        require_fresh(contract, write, fetch, locking=True)
    for contract, write in _each_as_its_role(parts, transaction):
        if done:
            # Two writes that each pass a condition may break it together.
            require_fresh(contract, write, fetch, whole=False)
        if any(row.verb == "delete" for row in write.rows):
            _require_no_cascade(contract, fetch)
        done.append(write.model_copy(update={"rows": [_write(contract, write, row, fetch) for row in write.rows]}))
    # An undo will compare the rows with how the last trigger left them.
    stored = [(contract, write) for (contract, _), write in zip(parts, done, strict=True)]
    for contract, write in _each_as_its_role(stored, transaction):
        for row in (row for row in write.rows if row.key and row.after is not None):
            row.whole = the_one(contract, fetch(*statements.looking(contract, row))).whole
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


def _write(contract: Contract, write: Write, row: RowChange, fetch: Fetch) -> RowChange:
    fetched = fetch(*statements.writing(contract, row, backwards=write.reversed))
    if not fetched and row.verb != "delete":
        raise violated("a trigger or a policy, which left the row out")
    found = the_one(contract, fetched)
    if row.after is None:
        require_as_seen(contract, row, found, whole=False)
        return row
    for name, cell in (row.key | row.after).items():
        if name not in contract.computed and not contract.columns[name].kept(cell, found.image[name]):
            message = f"Nothing was written: the warehouse would have stored another {name} than the one shown."
            raise Refusal("not_as_shown", f"{message} A trigger or the column's type alters it.", status=409)
    return RowChange(key=found.part(contract.key), before=row.before, after=found.part(row.after))


def _require_no_cascade(contract: Contract, fetch: Fetch) -> None:
    """A5 held when it was signed, but a foreign key can be added at any time."""
    sql = contract.dialect.cascades(contract.target.namespace, contract.target.table)
    for table in (table for table, _, on_delete, _ in fetch(sql, ()) if on_delete):
        message = f"Nothing was written: deleting from {contract.manifest.entity} would now change {table} as well."
        raise Refusal("drifted", f"{message} An administrator must take away the cascade.", status=409)


def _enter(transaction: Transaction, dialect: Dialect, *entry: str) -> bool:
    values = ", ".join(map(dialect.placeholder, (1, 2, 3)))
    sql = f"INSERT INTO {dialect.quote(*dialect.ledger)} (id, outcome, detail) VALUES ({values})"
    return bool(transaction.run(f"{sql} ON CONFLICT (id) DO NOTHING RETURNING id", entry))


def _keys_of(invocation: str) -> str:
    """The id of a second entry, which holds the keys that the warehouse chose for new rows."""
    return f"{invocation}.keys"
