"""Puts records, with their proofs and contents, into the file that `verifier` reads."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal

import orjson
from django.db import transaction

from apps.core.principal import Principal
from apps.evidence.ledger import broken, inclusion_proofs, latest_checkpoint, sequence
from apps.evidence.models import Blob, Leaf
from apps.evidence.services import record_change, timestamp
from apps.evidence.signer import base64, encode, signer
from apps.evidence.verifier import FORMAT, MANIFEST_TYPE, Invalid, Json, digest, require, verify


def export(
    principal: Principal,
    kind: Literal["turn", "write"],
    subject: str,
    *,
    record_ids: Collection[str],
    steps: Mapping[str, list[Json]],
    blobs: Iterable[Blob],
    documents: Iterable[str],
    withheld: Collection[str],
) -> bytes:
    """`withheld` names the blobs that are left out on purpose."""
    sequence()
    # Read in this order, the checkpoint covers every leaf.
    leaves = list(Leaf.objects.filter(record_id__in=record_ids).select_related("record").order_by("index"))
    checkpoint = latest_checkpoint()
    if checkpoint is None or len(leaves) != len(record_ids):
        raise broken(f"a record behind {kind} {subject} has no entry")
    proofs = inclusion_proofs([leaf.index for leaf in leaves], checkpoint.size)
    contents = {
        "format": FORMAT,
        "key": base64(signer().public.raw),
        "checkpoint": checkpoint.note,
        "records": [
            {
                "index": leaf.index,
                "envelope": orjson.loads(leaf.record.envelope),
                "proof": [each.hex() for each in proofs[leaf.index]],
            }
            for leaf in leaves
        ],
        "steps": steps,
        "blobs": {blob.digest: {"salt": blob.salt, "text": blob.text} for blob in blobs},
        "documents": {digest(text.encode()): text for text in documents},
    }
    manifest = {kind: subject, "contents": digest(encode(contents)), "exporter": principal.actor, "at": timestamp()}
    bundle = orjson.dumps(
        {**contents, "manifest": signer().envelope(MANIFEST_TYPE, manifest)}, option=orjson.OPT_INDENT_2
    )
    try:
        absent = set(verify(bundle).absent) - set(withheld)
        require(not absent, f"it lacks the {', '.join(sorted(absent))}")
    except Invalid as failure:
        raise broken(f"the evidence of {kind} {subject} does not verify ({failure})") from None
    with transaction.atomic():
        record_change(principal, "evidence.export", f"{kind}:{subject}", contents=manifest["contents"])
    return bundle
