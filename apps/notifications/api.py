from datetime import datetime
from typing import cast

from typing_extensions import TypedDict

from apps.core.api import Endpoints, Nothing
from apps.core.inputs import Input, Name
from apps.core.principal import Principal
from apps.notifications import destinations, services
from apps.notifications.destinations import DestinationChange, NewDestination
from apps.notifications.models import Delivery, DeliveryState, Destination
from apps.notifications.selectors import WhichDeliveries, newest_deliveries

endpoints = Endpoints()


class Webhook(TypedDict):
    name: str
    format: str
    classes: list[str]
    agent: str | None
    active: bool


class Webhooks(TypedDict):
    destinations: list[Webhook]


class SigningSecret(TypedDict):
    secret: str | None


class DeliveryReport(TypedDict):
    id: str
    to: str
    event: str
    created_at: datetime
    state: DeliveryState
    attempts: int
    next_attempt_at: datetime | None
    problem: str | None


class DeliveryReports(TypedDict):
    deliveries: list[DeliveryReport]


class Recipient(Input):
    name: Name


class WhichDelivery(Input):
    id: Name


@endpoints.add("GET", "destinations")
def list_destinations(principal: Principal, _: Nothing) -> Webhooks:
    """Every webhook. Its URL and its secret are never shown."""
    principal.require_admin("list destinations")
    return Webhooks(destinations=[_webhook(each) for each in Destination.objects.order_by("name")])


@endpoints.add("POST", "destinations")
def add_destination(principal: Principal, given: NewDestination) -> SigningSecret:
    """Adds a webhook, and returns its signing secret this once. Slack's format has none."""
    return SigningSecret(secret=destinations.add_destination(principal, given))


@endpoints.add("PUT", "destinations/{name}")
def change_destination(principal: Principal, given: DestinationChange) -> Webhook:
    """Changes a webhook's URL or classes, or switches it off or on."""
    return _webhook(destinations.change_destination(principal, given))


@endpoints.add("POST", "destinations/{name}/secret")
def replace_signing_secret(principal: Principal, which: Recipient) -> SigningSecret:
    """A new signing secret, used from the next attempt on."""
    return SigningSecret(secret=destinations.replace_secret(principal, which.name))


@endpoints.add("POST", "destinations/{name}/test")
def send_test_webhook(principal: Principal, which: Recipient) -> DeliveryReport:
    """Queues a test, which is tried once."""
    return _report(services.try_destination(principal, which.name))


@endpoints.add("POST", "users/{name}/test-email")
def send_test_email(principal: Principal, which: Recipient) -> DeliveryReport:
    """Queues a test email to a person, which is tried once."""
    return _report(services.try_email(principal, which.name))


@endpoints.add("GET", "deliveries")
def list_deliveries(principal: Principal, which: WhichDeliveries) -> DeliveryReports:
    """The newest 100 emails and webhooks, with what went wrong. For older ones, give the last id as `before`."""
    return DeliveryReports(deliveries=[_report(each) for each in newest_deliveries(principal, which)])


@endpoints.add("POST", "deliveries/{id}/retry")
def retry_delivery(principal: Principal, which: WhichDelivery) -> DeliveryReport:
    """Starts again, now, on a delivery that has not been sent."""
    return _report(services.retry(principal, which.id))


def _webhook(each: Destination) -> Webhook:
    return Webhook(
        name=each.name, format=each.format, classes=each.classes, agent=each.agent or None, active=each.active
    )


def _report(delivery: Delivery) -> DeliveryReport:
    return DeliveryReport(
        id=delivery.id,
        to=delivery.recipient,
        event=delivery.event,
        created_at=delivery.created_at,
        state=cast(DeliveryState, delivery.state),
        attempts=delivery.attempts,
        next_attempt_at=delivery.due_at if delivery.state == "waiting" else None,
        problem=delivery.problem or None,
    )
