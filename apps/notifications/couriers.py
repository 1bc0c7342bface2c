"""Works through the outbox.

Each destination has a courier, a thread of its own, and email has one more. So a receiver that is slow holds up neither
the worker nor any other receiver.
"""

import logging
import random
import threading
from datetime import timedelta

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from apps.core.faults import log_fault
from apps.notifications import mail, webhooks
from apps.notifications.failures import Undelivered
from apps.notifications.messages import TEST_EVENT
from apps.notifications.models import Delivery

ATTEMPT_SECONDS = 15.0
LEASE = timedelta(seconds=60)
# The seconds before each further attempt: about two days in all.
PAUSES = (5, 30, 120, 600, 1800, 2 * 3600, 6 * 3600, 12 * 3600, 24 * 3600)
LONGEST_ASKED_PAUSE = 3600
BATCH = 500

logger = logging.getLogger("assay.notifications")

# By destination's id. Email's is under None.
_couriers: dict[int | None, threading.Thread] = {}


def dispatch() -> list[threading.Thread]:
    """Starts a courier wherever something is due and this process has none at work. Returns those that it started."""
    started = []
    for route in _due().values_list("destination", flat=True).distinct():
        if route not in _couriers or not _couriers[route].is_alive():
            _couriers[route] = threading.Thread(target=_make_round, args=(route,), name="courier", daemon=True)
            _couriers[route].start()
            started.append(_couriers[route])
    return started


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(state="waiting", due_at__lte=timezone.now())


def _make_round(route: int | None) -> None:
    try:
        for delivery_id in _due().filter(destination=route).order_by("due_at").values_list("id", flat=True)[:BATCH]:
            failure = _attempt(delivery_id)
            # A receiver in trouble gets one request a round, however much it is owed.
            if failure and not failure.final:
                break
    except Exception as error:
        log_fault(error)
    finally:
        connection.close()


def _attempt(delivery_id: str) -> Undelivered | None:
    this, lease = Delivery.objects.filter(id=delivery_id), timezone.now() + LEASE
    delivery = _due().filter(id=delivery_id).select_related("destination", "person").first()
    if delivery is None or not this.filter(due_at=delivery.due_at).update(due_at=lease, attempts=delivery.attempts + 1):
        return None
    # Matches nothing once another worker has taken over, so one that was only slow overwrites nothing.
    claim = this.filter(due_at=lease)
    # Couriers may outnumber the pool's connections, so none holds one over the network.
    connection.close()
    failure = _hand_over(delivery)
    if failure is None:
        claim.update(state="sent", problem="")
    elif failure.final or delivery.attempts >= len(PAUSES) or delivery.event == TEST_EVENT:
        claim.update(state="failed", problem=failure.problem)
        logger.warning("Gave up sending %s. %s", delivery, failure.problem)
    else:
        pause = max(PAUSES[delivery.attempts] * random.uniform(1, 1.1), min(failure.wait, LONGEST_ASKED_PAUSE))
        claim.update(due_at=timezone.now() + timedelta(seconds=pause), problem=failure.problem)
    return failure


def _hand_over(delivery: Delivery) -> Undelivered | None:
    if delivery.attempts > len(PAUSES):
        return Undelivered("The worker stopped during the last attempt.")
    try:
        if delivery.destination:
            webhooks.post(delivery, delivery.destination, ATTEMPT_SECONDS)
        elif delivery.person:
            mail.send(delivery, delivery.person, ATTEMPT_SECONDS)
    except Undelivered as failure:
        return failure
    except Exception as error:
        log_fault(error)
        return Undelivered("Assay failed to send it. The worker's log shows where.")
    return None
