"""Opens and closes items. Each function joins its caller's transaction, if there is one."""

from typing import Literal

from django.db import transaction
from django.utils import timezone

from apps.core.inputs import Input, Name
from apps.core.principal import Principal
from apps.core.refusal import Refusal
from apps.core.store import exclusive, new_id
from apps.evidence.services import record
from apps.inbox.kinds import KINDS
from apps.inbox.models import Item, State
from apps.inbox.selectors import InboxItem, no_such_item, read_item

# The actor of what no person did.
ASSAY = "system:assay"


class Decision(Input):
    id: Name
    decision: Literal["acknowledge"]


def raise_item(kind: str, *, subject: str, owner_id: int | None, facts: list[str], turn: str | None = None) -> str:
    """Opens an item, or brings up to date the open one of that kind and subject. Returns its id.

    A repeat with no turn and the same facts is not news: it adds nothing to the ledger, and leaves an acknowledged item
    acknowledged. So a periodic check may raise all that it finds, each time.

    The facts go into the ledger for good, so they may hold Assay's own names, but no row data and no one's text.
    """
    # A row lock would not do: until the first of two racing calls commits, there is no row.
    with exclusive(f"inbox {kind} {subject}"):
        now, item = timezone.now(), _ongoing(kind, subject)
        is_news = item is None or bool(turn) or (item.facts, item.owner_id) != (facts, owner_id)
        if item and is_news and item.state != "open":
            _end(item)
            item = None
        item = item or Item(id=new_id(), kind=KINDS[kind].name, subject=subject, raised_at=now)
        item.facts, item.owner_id, item.turn = facts, owner_id, turn or item.turn
        item.count, item.last_seen_at = item.count + 1, now
        item.save(force_insert=item.count == 1)
        if is_news:
            _record(ASSAY, "inbox.raise", item, facts=facts, turn=turn, count=item.count)
    return item.id


@transaction.atomic
def clear(kind: str, subject: str) -> None:
    """Says that the cause has gone. It closes any open item of that kind and subject, and a relapse opens a new one."""
    if item := _ongoing(kind, subject):
        _end(item)
        if item.state == "open":
            _close(ASSAY, "inbox.clear", item, "cleared")


@transaction.atomic
def decide(principal: Principal, given: Decision) -> InboxItem:
    item = Item.objects.select_for_update().filter(id=given.id).first()
    if item is None:
        raise no_such_item(given.id)
    if not principal.manages(item.owner_id):
        message = "Only an admin, or the owner of what it is about, may acknowledge an incident. Ask one of them."
        raise Refusal("not_your_decision", message, status=403)
    if item.state != "open":
        raise Refusal("already_decided", f"This item is already {item.state}. Nothing more is owed.", status=409)
    _close(principal.actor, "inbox.acknowledge", item, "acknowledged")
    return read_item(principal, item.id)


def _ongoing(kind: str, subject: str) -> Item | None:
    return Item.objects.select_for_update().filter(kind=kind, subject=subject, ongoing=True).first()


def _end(item: Item) -> None:
    item.ongoing = False
    item.save(update_fields=["ongoing"])


def _close(actor: str, action: str, item: Item, state: State) -> None:
    item.state, item.closed_by, item.closed_at = state, actor, timezone.now()
    item.save()
    _record(actor, action, item, count=item.count)


def _record(actor: str, action: str, item: Item, **detail: object) -> None:
    detail |= {"item": item.id, "kind": item.kind}
    record("change", {"actor": actor, "action": action, "subject": item.subject, "detail": detail})
