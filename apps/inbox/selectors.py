"""Reads the inbox. Admins and auditors see every item, and anyone else those about what they own."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, cast

from django.db.models import QuerySet
from pydantic import Field

from apps.core.inputs import Input, Text
from apps.core.principal import Principal
from apps.core.refusal import Refusal, shown
from apps.inbox.kinds import KINDS, ItemClass
from apps.inbox.models import Item, State


class Listing(Input):
    state: State | None = None
    before: Annotated[Text, Field(max_length=32)] | None = Field(None, description="`older` from the previous page.")
    limit: int = Field(50, ge=1, le=200)


@dataclass(frozen=True)
class InboxItem:
    id: str
    kind: str
    item_class: ItemClass
    title: str
    subject: str
    owner: str | None
    facts: list[str]
    # The latest turn in which it was seen.
    turn: str | None
    count: int
    raised_at: datetime
    last_seen_at: datetime
    state: State
    closed_by: str | None
    closed_at: datetime | None
    may_decide: bool


@dataclass(frozen=True)
class InboxPage:
    items: list[InboxItem]
    older: str | None
    open: int


def list_items(principal: Principal, listing: Listing) -> InboxPage:
    """Newest first."""
    items = _visible(principal)
    if listing.state:
        items = items.filter(state=listing.state)
    if listing.before:
        items = items.filter(id__lt=listing.before)
    found = list(items.order_by("-id")[: listing.limit + 1])
    page = [_described(principal, item) for item in found[: listing.limit]]
    return InboxPage(page, page[-1].id if len(found) > listing.limit else None, open_count(principal))


def read_item(principal: Principal, item_id: str) -> InboxItem:
    if item := _visible(principal).filter(id=item_id).first():
        return _described(principal, item)
    raise no_such_item(item_id)


def open_count(principal: Principal) -> int:
    return _visible(principal).filter(state="open").count()


def no_such_item(item_id: str) -> Refusal:
    message = f"There is no item {shown(item_id)} in your inbox. Check the id, or ask an admin."
    return Refusal("unknown_item", message, status=404)


def _visible(principal: Principal) -> QuerySet[Item]:
    items = Item.objects.select_related("owner")
    return items if principal.sees_everything else items.filter(owner__in=principal.parties)


def _described(principal: Principal, item: Item) -> InboxItem:
    kind = KINDS[item.kind]
    return InboxItem(
        id=item.id,
        kind=kind.name,
        item_class=kind.item_class,
        title=kind.title,
        subject=item.subject,
        owner=item.owner.name if item.owner else None,
        facts=item.facts,
        turn=item.turn or None,
        count=item.count,
        raised_at=item.raised_at,
        last_seen_at=item.last_seen_at,
        state=cast(State, item.state),
        closed_by=item.closed_by or None,
        closed_at=item.closed_at,
        may_decide=item.state == "open" and principal.manages(item.owner_id),
    )
