"""Reads a row of the target, and judges a change against it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from apps.actions import statements
from apps.actions.changes import Image, RowChange
from apps.actions.columns import cell_of
from apps.actions.conditions import Condition
from apps.actions.contract import Contract
from apps.core.refusal import Refusal
from apps.evidence.verifier import digest
from apps.warehouse.engine import Rows

Fetch = Callable[[str, Sequence[object]], Rows]


@dataclass(frozen=True, slots=True)
class Found:
    image: Image
    whole: str
    # Whether each of the contract's conditions holds, if the statement asked.
    verdicts: Sequence[object]

    @classmethod
    def of(cls, contract: Contract, fetched: Sequence[Any]) -> "Found":
        cells = [cell_of(each) for each in fetched[: len(contract.columns)]]
        image = dict(zip(contract.columns, cells, strict=True))
        # SQLite's RETURNING gives a whole float as an integer.
        alike = [int(each) if isinstance(each, float) and each.is_integer() else each for each in cells]
        return cls(image, digest(repr(alike).encode()), fetched[len(cells) :])

    def part(self, names: Iterable[str]) -> Image:
        return {name: self.image[name] for name in names}


def the_one(contract: Contract, fetched: Rows) -> Found:
    """The row that a whole key found."""
    if len(fetched) > 1:
        raise shared_key(contract)
    if not fetched:
        raise stale(f"a row of {contract.manifest.entity} is gone")
    return Found.of(contract, fetched[0])


def require_as_seen(contract: Contract, row: RowChange, found: Found, *, whole: bool = True) -> None:
    entity, columns = contract.manifest.entity, contract.columns
    moved = [name for name, cell in (row.before or {}).items() if not columns[name].same(cell, found.image[name])]
    if moved or (whole and contract.manifest.compare == "row" and row.whole not in (None, found.whole)):
        named = ", ".join(name for name in moved if name in contract.visible)
        raise stale(f"a row of {entity} has changed{f' in {named}' if named else ''}")
    require_conditions(contract.conditions, found.verdicts)


def require_room(contract: Contract, row: RowChange, fetch: Fetch, *, backwards: bool) -> None:
    """For an insert: that no row has its key, and that the conditions hold of the new one."""
    if row.key and row.key.keys() == set(contract.key) and fetch(*statements.looking(contract, row)):
        raise stale(f"{contract.manifest.entity} now has a row with that key")
    image = row.key | (row.after or {})
    # A condition on only what a row was has nothing to say of an upsert that finds none.
    if conditions := [each for each in contract.conditions if backwards or {side for side, _ in each.reads} != {"old"}]:
        for name in (name for each in conditions for _, name in each.reads if name not in image):
            message = f"A condition of this action reads {name}, so a new row must be given a value for it."
            raise Refusal("invalid_input", message)
        require_conditions(conditions, fetch(*statements.judging(contract, conditions, image))[0])


def require_conditions(conditions: Sequence[Condition], verdicts: Sequence[object]) -> None:
    for condition, holds in zip(conditions, verdicts, strict=True):
        if not holds:
            message = f"The action allows a change only where `{condition.text}`, which does not hold here."
            raise Refusal("condition_failed", message, status=409)


def stale(what: str) -> Refusal:
    message = f"Nothing was written: {what} since the change was shown or made. Prepare it again from today's rows."
    return Refusal("stale", message, status=409)


def shared_key(contract: Contract) -> Refusal:
    message = (
        f"Rows of {contract.manifest.entity} now share ({', '.join(contract.key)}), so one cannot be told from "
        "another. An administrator must remove the duplicates."
    )
    return Refusal("duplicate_keys", message, status=409)
