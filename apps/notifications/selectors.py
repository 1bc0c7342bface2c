"""Finds destinations and deliveries."""

from apps.core.inputs import Input, Name
from apps.core.principal import Principal
from apps.core.refusal import unknown
from apps.notifications.models import Delivery, DeliveryState, Destination

PAGE = 100


class WhichDeliveries(Input):
    state: DeliveryState | None = None
    before: Name | None = None


def find_destination(name: str) -> Destination:
    if found := Destination.objects.filter(name=name).first():
        return found
    raise unknown("destination", name, Destination.objects.values_list("name", flat=True), status=404)


def newest_deliveries(principal: Principal, which: WhichDeliveries) -> list[Delivery]:
    principal.require_admin("list deliveries")
    deliveries = Delivery.objects.select_related("destination", "person").order_by("-id")
    if which.state:
        deliveries = deliveries.filter(state=which.state)
    if which.before:
        deliveries = deliveries.filter(id__lt=which.before)
    return list(deliveries[:PAGE])
