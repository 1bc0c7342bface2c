"""Queues notifications. Each function joins its caller's transaction, and nothing is sent until that commits."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from apps.accounts.models import User
from apps.accounts.selectors import find_user
from apps.core.principal import Principal
from apps.core.refusal import Refusal, shown
from apps.core.store import fetch, new_id
from apps.evidence.services import record_change
from apps.evidence.verifier import Json
from apps.notifications.messages import TEST_EVENT
from apps.notifications.models import Delivery, Destination
from apps.notifications.selectors import find_destination

# Sent once a delivery is committed. The Celery app answers it with a nudge; without one, it waits for the sweep.
owed = Signal()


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
    listening = Destination.objects.filter(active=True, agent="").values_list("id", "classes")
    deliveries = [Delivery(destination_id=each) for each, classes in listening if notice.item_class in classes]
    if settings.ASSAY_EMAIL:
        reachable = User.objects.filter(pk__in=people, is_active=True).exclude(email="")
        deliveries += [Delivery(person=person) for person in reachable]
    _queue(deliveries, f"item.{notice.state}", asdict(notice))


def tell_host(agent: str, event: str, data: Json) -> None:
    """Tells the agent's host, if it has a webhook."""
    hosts = fetch("SELECT id FROM notifications_destination WHERE agent = %s AND active", agent)
    _queue([Delivery(destination_id=each) for (each,) in hosts], event, data)


def try_destination(principal: Principal, name: str) -> Delivery:
    principal.require_admin("send a test")
    if not (destination := find_destination(name)).active:
        raise Refusal("switched_off", f"{name} is switched off. Make it active first.", status=409)
    return _queue_test(principal, Delivery(destination=destination))


def try_email(principal: Principal, name: str) -> Delivery:
    principal.require_admin("send a test")
    person = find_user(name)
    if not settings.ASSAY_EMAIL:
        message = "Email is not set up. Set `ASSAY_EMAIL_URL` and `ASSAY_EMAIL_FROM`, and restart."
        raise Refusal("email_not_configured", message, status=409)
    if not (person.is_active and person.email):
        raise Refusal("no_address", f"{name} is inactive or has no email. Change that under People.", status=409)
    return _queue_test(principal, Delivery(person=person))


@transaction.atomic
def retry(principal: Principal, delivery_id: str) -> Delivery:
    """Makes it due now, with all its attempts ahead of it."""
    principal.require_admin("retry a delivery")
    this = Delivery.objects.filter(id=delivery_id)
    if not this.exclude(state="sent").update(state="waiting", attempts=0, due_at=timezone.now()):
        if this.exists():
            raise Refusal("already_sent", "That delivery has been sent, so there is nothing to retry.", status=409)
        message = f"There is no delivery {shown(delivery_id)}. It may be old enough to have been forgotten."
        raise Refusal("unknown_name", message, status=404)
    delivery = this.get()
    record_change(principal, "delivery.retry", delivery.recipient, delivery=delivery.id)
    transaction.on_commit(_nudge)
    return delivery


@transaction.atomic
def _queue_test(principal: Principal, delivery: Delivery) -> Delivery:
    _queue([delivery], TEST_EVENT, {"link": settings.ASSAY_URL})
    record_change(principal, "delivery.test", delivery.recipient, delivery=delivery.id)
    return delivery


def _queue(deliveries: list[Delivery], event: str, data: Json) -> None:
    for delivery in deliveries:
        delivery.id, delivery.event, delivery.data, delivery.due_at = new_id(), event, data, timezone.now()
    if deliveries:
        Delivery.objects.bulk_create(deliveries)
        transaction.on_commit(_nudge)


def _nudge() -> None:
    owed.send_robust(Delivery)
