from pydantic import Field
from typing_extensions import TypedDict

from apps.core.api import Endpoints, Nothing
from apps.core.inputs import Input, Name
from apps.core.principal import Principal
from apps.evidence.audit import Audit, check_ledger
from apps.evidence.selectors import verified_statements
from apps.evidence.signer import base64, signer
from apps.evidence.verifier import Json

endpoints = Endpoints()


class PublicKey(TypedDict):
    fingerprint: str
    public_key: str


class Paging(Input):
    before: Name | None = Field(None, description="The id of the last record on the previous page.")
    limit: int = Field(50, ge=1, le=200)


class Records(TypedDict):
    records: list[Json]


@endpoints.add("GET", "evidence/records")
def list_records(principal: Principal, paging: Paging) -> Records:
    """What the signed records say, newest first: seals, signatures and changes."""
    return Records(records=verified_statements(principal, before=paging.before, limit=paging.limit))


@endpoints.add("GET", "evidence/public-key", audience="anyone")
def public_key(_: Principal | None, __: Nothing) -> PublicKey:
    """The Ed25519 key that signs this deployment's evidence, as base64, and its fingerprint."""
    return PublicKey(fingerprint=signer().fingerprint, public_key=base64(signer().public.raw))


@endpoints.add("POST", "evidence/ledger/check")
def ledger_check(principal: Principal, _: Nothing) -> Audit:
    """Recomputes the whole ledger."""
    return check_ledger(principal)
