"""Loads an action: as it stands, or as it was signed."""

from functools import lru_cache

from apps.actions.content import Content, freeze
from apps.actions.contract import Contract
from apps.actions.manifest import Manifest
from apps.actions.models import Action
from apps.ontology.selectors import knowledge_at
from apps.trust.selectors import verified_content


def content_of(action: Action) -> Content:
    """As it now stands, signed or not."""
    facts = knowledge_at(action.ontology.name, action.ontology.revision).facts
    return freeze(Manifest.model_validate(action.document), facts)


@lru_cache(maxsize=256)
def signed_contract(signature_id: str, digest: str) -> Contract | None:
    """The action as the signature's own bytes have it, or None unless the signature covers that digest."""
    signed = verified_content(signature_id)
    if signed.digest != digest:
        return None
    return Contract(Content.model_validate(signed.content), signed.report["detail"].get("computed", ()))
