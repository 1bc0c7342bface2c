"""A change, row by row: what is shown, hashed, approved and then written."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel
from typing_extensions import TypedDict

from apps.actions.columns import Cell
from apps.actions.contract import Contract, Step
from apps.actions.manifest import Threshold

Image = dict[str, Cell]
Verb = Literal["insert", "update", "delete"]


class RowChange(BaseModel):
    # Of an insert, only the parts that were given, until it has been written.
    key: Image
    # None where there is no row. `before` has what is changed, shown or weighed, and `after` only what is written.
    before: Image | None
    after: Image | None
    # A digest of the whole row, which stands for it without keeping it.
    whole: str | None = None

    @property
    def verb(self) -> Verb:
        return "insert" if self.before is None else "delete" if self.after is None else "update"


class Write(BaseModel):
    """One action's part in a change."""

    action: str
    signature: str
    digest: str
    # Whether it takes back what the action did.
    reversed: bool = False
    rows: list[RowChange]


Parts = Sequence[tuple[Contract, Write]]


class Difference(TypedDict):
    attribute: str
    before: Any
    after: Any
    action: str
    entity: str
    operation: Verb
    # The row's place in the change, from 1; its key; and what else the action shows of it.
    row: int
    key: dict[str, Any]
    context: dict[str, Any]


def differences(parts: Parts) -> Iterator[Difference]:
    rows = ((contract, write, row) for contract, write in parts for row in write.rows)
    for number, (contract, write, row) in enumerate(rows, 1):
        key, before, after = (shown_image(contract, image or {}) for image in (row.key, row.before, row.after))
        if row.verb == "update":
            names, context = list(after), {name: each for name, each in before.items() if name not in after}
        else:
            (before if row.verb == "delete" else after).update(key)
            names, context = [*before, *after], {}
        for name in names:
            yield Difference(
                attribute=name,
                before=before.get(name),
                after=after.get(name),
                action=write.action,
                entity=contract.manifest.entity,
                operation=row.verb,
                row=number,
                key=key,
                context=context,
            )


def shown_image(contract: Contract, image: Mapping[str, Cell]) -> dict[str, Any]:
    return {name: contract.columns[name].show(cell) for name, cell in image.items() if name in contract.visible}


def quorum_for(contract: Contract, rows: list[RowChange], *, undoing: bool = False) -> int:
    """How many approvals the action asks of these rows, if any."""
    return contract.manifest.quorum_past(thresholds_past(contract, rows, undoing=undoing))


def thresholds_past(contract: Contract, rows: list[RowChange], *, undoing: bool) -> list[Threshold]:
    return [step.threshold for step in contract.steps if _is_past(contract, step, rows, undoing)]


def _is_past(contract: Contract, step: Step, rows: list[RowChange], undoing: bool) -> bool:
    if not (name := step.threshold.attribute):
        return len(rows) > (step.threshold.rows_above or 0)
    images = [{**row.key, **(row.before or {}), **(row.after or {})} for row in rows]
    # Taking a large change back is as large a change.
    images += [row.before for row in rows if undoing and row.before]
    # A value that cannot be weighed, such as one that is left to the warehouse's default, counts as past.
    for value in (contract.columns[name].value(image.get(name)) for image in images):
        is_above = step.above is not None and value is not None and value > step.above
        if value is None or is_above or (step.below is not None and value < step.below):
            return True
    return False
