"""Checks the stored signed versions against their records."""

from django.db.models import Exists, OuterRef

from apps.evidence.audit import Auditor
from apps.evidence.models import Record
from apps.evidence.verifier import Json, digest, require
from apps.trust.models import Signature


def _check(statements: list[Json]) -> None:
    stored = Signature.objects.in_bulk([statement["id"] for statement in statements])
    for statement in statements:
        require(statement["id"] in stored, f"what {statement['id']} signed is missing")
        kept = stored[statement["id"]]
        described = {
            "subject": {"kind": kept.kind, "name": kept.name},
            "signer": kept.signer,
            "content": digest(kept.content.encode()),
            "report": digest(kept.report.encode()),
        }
        require(statement | described == statement, f"what {statement['id']} signed, or its signer, has changed")


def _unrecorded() -> str | None:
    orphans = Signature.objects.filter(~Exists(Record.objects.filter(id=OuterRef("pk"))))
    return orphans.values_list("pk", flat=True).first()


SIGNATURES = Auditor("signature", _check, _unrecorded)
