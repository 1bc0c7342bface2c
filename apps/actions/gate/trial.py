"""A3 to A5, as the role: the key is true, the statements can be planned, and what else they set off is named."""

from collections.abc import Iterator
from contextlib import suppress

from apps.actions import statements
from apps.actions.gate.target import Target, listed
from apps.actions.statements import Sql
from apps.core.refusal import Refusal
from apps.trust.report import Objection
from apps.warehouse.client import Warehouse
from apps.warehouse.engine import InDoubt
from apps.warehouse.rights import LEDGER_COLUMNS


def writes(target: Target, *, backwards: bool) -> list[Sql]:
    return [statements.writing(target.contract, row, backwards=backwards) for row in target.rows(backwards=backwards)]


def side_effects(target: Target) -> Iterator[Objection]:
    """What can be told before the role has any right."""
    workings, verbs = target.workings, target.verbs
    for name, verb in (each for each in workings.triggers if each[1] in verbs):
        yield Objection("caveat", "A5", f"the trigger {name} fires on {verb}. What it does is in no diff and no undo.")
    if workings.policies is not None:
        by = f"the policy {listed(workings.policies)}" if workings.policies else "no policy, so to none"
        yield Objection("caveat", "A5", f"row security limits the rows that the role sees and writes, by {by}.")


def key(target: Target, warehouse: Warehouse) -> Iterator[Objection]:
    contract, dialect, entity = target.contract, warehouse.engine, target.contract.target
    if not contract.key:
        yield Objection("caveat", "A3", "it has no key, so nothing keeps the same row from being added twice.")
        return
    if warehouse.fetch(f"SELECT {dialect.keeps_unique(entity.namespace, entity.table, contract.key)}")[0][0]:
        return
    parts = ", ".join(dialect.comparable(dialect.quote(name), contract.columns[name].shape) for name in contract.key)
    # No request can name a row whose key is empty.
    named = " AND ".join(f"{dialect.quote(name)} IS NOT NULL" for name in contract.key)
    shown = f"({', '.join(contract.key)})"
    if warehouse.fetch(f"SELECT 1 FROM {contract.table} WHERE {named} GROUP BY {parts} HAVING count(*) > 1 LIMIT 1"):
        message = f"rows of {contract.manifest.entity} share {shown}. Remove the duplicates, or name another `key`."
        yield Objection("blocked", "A3", message)
    else:
        message = f"{shown} was measured unique, but no constraint keeps it so. A row that shares it will be refused."
        yield Objection("caveat", "A3", message)


def conditions(target: Target, warehouse: Warehouse) -> Iterator[Objection]:
    contract = target.contract
    for number, condition in enumerate(contract.conditions, 1):
        test = condition.sql(lambda _, name: contract.dialect.quote(name))
        try:
            warehouse.fetch(f"EXPLAIN SELECT 1 FROM {contract.table} WHERE {test}")
        except Refusal as refusal:
            yield failed("A4", f"condition {number}", refusal)


def plans(target: Target, warehouse: Warehouse) -> Iterator[Objection]:
    """In a transaction that may write, since a replica refuses one and SQLite follows foreign keys only there."""
    tried = [*writes(target, backwards=False), *writes(target, backwards=True)]
    tried += [
        statements.looking(target.contract, row, backwards=way, locking=row.verb == "update")
        for way in (False, True)
        for row in target.rows(backwards=way)
        if row.key
    ]
    for sql in {each.text: each for each in tried}.values():
        yield from _plan(sql, warehouse)


def ledger(target: Target, warehouse: Warehouse) -> Iterator[Objection]:
    """Another table of that name would not keep a write from being made twice."""
    dialect = warehouse.engine
    found = dialect.workings(warehouse.fetch, *dialect.ledger, None)
    is_keyed = warehouse.fetch(f"SELECT {dialect.keeps_unique(*dialect.ledger, LEDGER_COLUMNS[:1])}")[0][0]
    if not (found and is_keyed and found.columns.issuperset(LEDGER_COLUMNS)):
        message = f"{'.'.join(dialect.ledger)} is not an act ledger. Rename it, and run the action's grants again."
        yield Objection("blocked", "A6", message)


def failed(rule: str, what: str, refusal: Refusal) -> Objection:
    """A warehouse that is down or slow says nothing about the action, so that refusal goes on as it is."""
    if refusal.status >= 500:
        raise refusal
    return Objection("blocked", rule, f"{what} fails. {refusal.message}")


def _plan(sql: Sql, warehouse: Warehouse) -> Iterator[Objection]:
    what = f"the {sql.text.split()[0]}"
    try:
        # EXPLAIN runs nothing, so it is all one whether the commit arrived.
        with suppress(InDoubt):
            warehouse.write(lambda transaction: transaction.run(f"EXPLAIN {sql.text}", sql.parameters))
    except Refusal as refusal:
        if refusal.code != "constraint_violation":
            yield failed("A5", what, refusal)
        else:
            message = f"{what} was parsed but not planned: it is tried with empty values, which a column's type bars."
            yield Objection("caveat", "A5", message)
