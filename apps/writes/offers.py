"""An action, as it is described to whoever may invoke it or must approve it."""

from typing import NotRequired, cast

from typing_extensions import TypedDict

from apps.actions.columns import Column
from apps.actions.contract import Contract
from apps.actions.manifest import Operation, Posture
from apps.warehouse.catalogue import ValueType


class Slot(TypedDict):
    """An attribute that takes a value, and its domain."""

    name: str
    type: ValueType
    min: NotRequired[str]
    max: NotRequired[str]
    values: NotRequired[list[str]]
    pattern: NotRequired[str]
    max_length: NotRequired[int]
    nullable: NotRequired[bool]
    required: NotRequired[bool]


class Terms(TypedDict):
    description: str
    entity: str
    operation: Operation
    key: list[Slot]
    attributes: list[Slot]
    conditions: list[str]
    max_rows: int
    posture: Posture
    undoable: bool


def terms_of(contract: Contract) -> Terms:
    manifest = contract.manifest
    return Terms(
        description=manifest.description,
        entity=manifest.entity,
        operation=manifest.operation,
        key=[_slot(contract.columns[name]) for name in contract.key],
        attributes=[_slot(contract.columns[name]) for name in manifest.attributes],
        conditions=manifest.conditions,
        max_rows=manifest.max_rows,
        posture=manifest.posture,
        undoable=manifest.undo or manifest.operation == "update",
    )


def _slot(column: Column) -> Slot:
    stated = column.domain.model_dump(exclude_defaults=True) | ({"values": column.choices} if column.choices else {})
    return cast(Slot, {"name": column.name, "type": column.shape.type, **stated})
