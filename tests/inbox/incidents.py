"""A kind of incident that belongs to the tests."""

from apps.inbox.kinds import ItemKind, register
from apps.inbox.services import raise_item

register(ItemKind("leak", title="The roof leaks"))


def incident(cast, subject="product:sales", facts=("It drips.",), owner="owner", turn=None):
    owner_id = owner and cast.users[owner].pk
    return raise_item("leak", subject=subject, owner_id=owner_id, facts=list(facts), turn=turn)
