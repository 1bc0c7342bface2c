"""Loads an action: as it stands, or as it was signed."""

from functools import lru_cache
from typing import Literal

import orjson

from apps.accounts.selectors import find_user
from apps.actions.content import Content, Proven, freeze
from apps.actions.contract import Contract
from apps.actions.manifest import Manifest
from apps.actions.models import Action
from apps.ontology.selectors import knowledge_at
from apps.trust.selectors import verified_content
from apps.trust.timeline import timeline
from apps.warehouse.client import warehouse_at

Proof = Literal["verified", "partial"]


def content_of(action: Action) -> Content:
    """As it now stands, signed or not."""
    facts = knowledge_at(action.ontology.name, action.ontology.revision).facts
    return freeze(Manifest.model_validate(action.document), facts)


def proof_of(action: Action) -> Proof | None:
    if not (action.signature and action.is_signed_as_it_stands):
        return None
    return "verified" if orjson.loads(action.signature.report)["mode"] == "live" else "partial"


def sharing_role(action: Action) -> dict[str, Content]:
    """By name, the other actions that write to its database as its role, and that an admin stands behind."""
    if not (role := action.document.get("role")):
        return {}
    others = Action.objects.filter(document__role=role).exclude(name=action.name).order_by("name")
    database = warehouse_at(action.connection.wrapped_url).database
    return {
        each.name: content_of(each)
        for each in others.select_related("ontology", "connection")
        if warehouse_at(each.connection.wrapped_url).database == database and _is_an_admins(each)
    }


def _is_an_admins(action: Action) -> bool:
    """Otherwise anyone's draft could excuse a right that another action's role has in excess."""
    if action.is_signed_as_it_stands:
        return True
    kind, _, name = timeline(action.subject, ["definition.apply"], 1)[0].actor.partition(":")
    return kind == "operator" or "admin" in find_user(name).roles


@lru_cache(maxsize=256)
def signed_contract(signature_id: str, digest: str) -> Contract | None:
    """The action as the signature's own bytes have it, or None unless the signature covers that digest."""
    signed = verified_content(signature_id)
    if signed.digest != digest:
        return None
    return Contract(Content.model_validate(signed.content), Proven.model_validate(signed.report["detail"]))
