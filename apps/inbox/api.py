from apps.core.api import Endpoints
from apps.core.inputs import Input, Name
from apps.core.principal import Principal
from apps.inbox import selectors, services
from apps.inbox.selectors import InboxItem, InboxPage, Listing
from apps.inbox.services import Decision

endpoints = Endpoints()


class WhichItem(Input):
    id: Name


@endpoints.add("GET", "inbox")
def list_inbox(principal: Principal, listing: Listing) -> InboxPage:
    """The items that you may see, newest first, and how many of them are open."""
    return selectors.list_items(principal, listing)


@endpoints.add("GET", "inbox/{id}")
def read_inbox_item(principal: Principal, which: WhichItem) -> InboxItem:
    """One item: its facts, how often it was seen, and who closed it."""
    return selectors.read_item(principal, which.id)


@endpoints.add("POST", "inbox/{id}/decision")
def decide_inbox_item(principal: Principal, given: Decision) -> InboxItem:
    """Acknowledges an incident. For an admin, or the owner of its subject."""
    return services.decide(principal, given)
