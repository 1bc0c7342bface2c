"""Queues notifications. Each function joins its caller's transaction, and nothing is sent until that commits."""

from collections.abc import Collection
from dataclasses import dataclass

from apps.evidence.verifier import Json


@dataclass(frozen=True)
class Notice:
    """About an inbox item. It holds only Assay's own names, and never row data."""

    item: str
    item_class: str
    title: str
    subject: str
    state: str
    link: str


def announce(notice: Notice, people: Collection[int]) -> None:
    """Tells these people, and each destination that takes the item's class."""


def tell_host(agent: str, event: str, data: Json) -> None:
    """Tells the agent's host, if it has a webhook."""
