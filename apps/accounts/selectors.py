"""Finds people and teams."""

from typing import TypeVar

from django.db.models import Q, QuerySet

from apps.accounts.models import Party, User
from apps.accounts.tokens import token_hash
from apps.core.principal import Principal
from apps.core.refusal import Refusal, nearest, shown

Found = TypeVar("Found", bound=Party)


def find_user(name: str) -> User:
    return _find(User.objects.all(), "person", name)


def find_owner(principal: Principal, name: str) -> Party:
    """Anyone may be named, but only an admin is told who else there is."""
    known = Q() if principal.is_admin else Q(pk__in=principal.parties) | Q(name=name)
    return _find(Party.objects.filter(known), "person or team", name)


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
