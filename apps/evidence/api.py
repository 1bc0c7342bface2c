from typing_extensions import TypedDict

from apps.core.api import Endpoints, Nothing
from apps.core.principal import Principal
from apps.evidence.audit import Audit, check_ledger
from apps.evidence.signer import base64, signer

endpoints = Endpoints()


class PublicKey(TypedDict):
    fingerprint: str
    public_key: str


@endpoints.add("GET", "evidence/public-key", audience="anyone")
def public_key(_: Principal | None, __: Nothing) -> PublicKey:
    """The Ed25519 key that signs this deployment's evidence, as base64, and its fingerprint."""
    return PublicKey(fingerprint=signer().fingerprint, public_key=base64(signer().public.raw))


@endpoints.add("POST", "evidence/ledger/check")
def ledger_check(principal: Principal, _: Nothing) -> Audit:
    """Recomputes the whole ledger."""
    return check_ledger(principal)
