"""Decides what goes into a write's bundle, and what a turn's bundle says of its writes."""

from collections.abc import Collection

import orjson

from apps.core.principal import Principal
from apps.core.refusal import Refusal
from apps.evidence import bundles
from apps.evidence.models import Blob
from apps.inbox.models import Ruling
from apps.turns.export import Steps, signed_parts
from apps.turns.journal import steps_of
from apps.writes.cases import load
from apps.writes.models import Act
from apps.writes.selectors import open_turns


def export_write(principal: Principal, invocation_id: str) -> bytes:
    # It holds all that is kept of the rows, which may be more than a diff shows.
    principal.require_auditor("export the evidence of a write")
    case = load(invocation_id)
    # What became of a batch's member is what became of the batch.
    case = load(case.batch) if case.batch else case
    turns = set(Act.objects.filter(invocation=case.id).exclude(turn="").values_list("turn", flat=True))
    if open_turns(case.id):
        message = "A turn that holds one of its receipts is still open. Export it once that is answered or abandoned."
        raise Refusal("turn_open", message, status=409)
    steps = {turn: steps_of(turn) for turn in turns}
    signatures, documents = signed_parts(steps, (write.signature for write in case.change.writes))
    records = _records_of({case.id, *_invocations_in(steps)})
    return bundles.export(
        principal,
        "write",
        case.id,
        record_ids={*steps, *signatures, *records},
        steps=steps,
        blobs=_blobs_named(case.id, case.item, records),
        documents=documents,
        withheld=[],
    )


def records_after(steps: Steps) -> set[str]:
    return _records_of(_invocations_in(steps))


def _invocations_in(steps: Steps) -> set[str]:
    return {step["detail"]["invocation"] for each in steps.values() for step in each if "invocation" in step["detail"]}


def _records_of(invocations: Collection[str]) -> set[str]:
    """Their receipts that were signed alone, and the decisions that any receipt names."""
    found = set[str]()
    for record, receipt in Act.objects.filter(invocation__in=invocations).values_list("record", "receipt"):
        found.update([record], (each["record"] for each in orjson.loads(receipt)["deciders"]))
    return found - {""}


def _blobs_named(invocation: str, item: str, records: set[str]) -> list[Blob]:
    reasons = Ruling.objects.filter(item=item, record__in=records).values("reason")
    return [*Blob.objects.filter(subject=invocation), *Blob.objects.filter(subject=item, digest__in=reasons)]
