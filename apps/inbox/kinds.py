"""The registry of kinds of item. The app that raises a kind registers it."""

from dataclasses import dataclass, field
from typing import Literal

ItemClass = Literal["incident"]


@dataclass(frozen=True)
class ItemKind:
    name: str
    item_class: ItemClass = "incident"
    # What happened, as a heading. The subject is shown beside it.
    title: str = field(kw_only=True)


KINDS: dict[str, ItemKind] = {}


def register(kind: ItemKind) -> None:
    KINDS[kind.name] = kind
