"""Finds people and teams."""

from typing import TypeVar

from django.db.models import QuerySet

from apps.accounts.models import Party, User
from apps.accounts.tokens import token_hash
from apps.core.principal import Principal
from apps.core.refusal import Refusal, nearest, shown

Found = TypeVar("Found", bound=Party)


def find_user(name: str) -> User:
    return _find(User.objects.all(), "person", name)


def find_owner(name: str) -> Party:
    return _find(Party.objects.all(), "person or team", name)


def person_with_key(token: str) -> Principal | None:
    user = User.objects.filter(apikey__token_hash=token_hash(token), apikey__revoked_at=None, is_active=True).first()
    return user.principal if user else None


def _find(parties: QuerySet[Found], what: str, name: str) -> Found:
    if found := parties.filter(name=name).first():
        return found
    near = nearest(name, parties.values_list("name", flat=True))
    instead = f", or use {' or '.join(near)}" if near else ""
    message = f"There is no {what} named {shown(name)}. Add one with `assay user add NAME --role owner`{instead}."
    raise Refusal("unknown_name", message, status=404, suggestions=near)
