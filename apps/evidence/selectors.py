"""Reads evidence."""

import orjson

from apps.core.store import fetch
from apps.evidence.ledger import broken
from apps.evidence.models import Leaf, Record
from apps.evidence.signer import signer
from apps.evidence.verifier import RECORD_TYPE, Invalid, Json, blob_digest


def verified_statement(record_id: str) -> Json:
    """What a record says, once its signature has been checked."""
    try:
        envelope = orjson.loads(Record.objects.get(id=record_id).envelope)
        statement = signer().public.open_envelope(envelope, RECORD_TYPE)
    except (Record.DoesNotExist, Invalid, LookupError, TypeError, ValueError):
        raise broken(f"record {record_id} is missing or its signature does not match") from None
    if statement["id"] != record_id:
        raise broken(f"record {record_id} holds another's statement")
    return statement


def ledger_index(record_id: str) -> int | None:
    return Leaf.objects.filter(record_id=record_id).values_list("index", flat=True).first()


def blob_texts(subject: str, digests: list[str]) -> dict[str, str]:
    """By digest, the texts of those of the blobs that are still kept."""
    if not digests:
        return {}
    marks = ", ".join(["%s"] * len(digests))
    sql = f"SELECT digest, salt, text FROM evidence_blob WHERE subject = %s AND digest IN ({marks})"
    rows = fetch(sql, subject, *digests)
    if any(blob_digest(salt, text) != digest for digest, salt, text in rows):
        raise broken(f"the stored text of {subject} differs from what was recorded")
    return {digest: text for digest, _, text in rows}
