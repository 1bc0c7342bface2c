"""Decides what goes into a turn's bundle."""

from collections.abc import Callable, Iterable, Mapping

from django.db.models import Q
from django.http import HttpResponse

from apps.core.api import json_download
from apps.core.principal import Principal
from apps.core.refusal import Refusal
from apps.evidence import bundles
from apps.evidence.models import Blob
from apps.evidence.verifier import Json
from apps.inbox.models import Ruling
from apps.trust.models import Signature
from apps.turns.journal import bill_of_materials, steps_of
from apps.turns.models import WITHHELD, Turn
from apps.turns.receipts import turn_of
from apps.turns.selectors import find_turn

# By turn.
Steps = Mapping[str, list[Json]]

# Each gives the ids of the records that tell what came of some steps, outside their turns.
SEQUELS: list[Callable[[Steps], Iterable[str]]] = []


def download_turn(principal: Principal, turn_id: str) -> HttpResponse:
    return json_download(export_turn(principal, turn_id), f"turn-{turn_id}")


def export_turn(principal: Principal, turn_id: str) -> bytes:
    """The turn; the rows and turns of the receipts that it cites; and the signatures on what they were made with."""
    turn = find_turn(principal, turn_id)
    if turn.outcome == "open":
        message = "The turn is still open, so it has no seal. Export it once it has been answered or abandoned."
        raise Refusal("turn_open", message, status=409)
    steps = {turn.id: steps_of(turn.id)}
    cited = [source for step in steps[turn.id] for source in step["detail"].get("sources", []) if source["receipt"]]
    others = {turn_of(source["receipt"]) for source in cited} - {turn.id}
    # The rows of a cited turn that is still open are bound all the same, by their digest in this turn's own step.
    sealed = Turn.objects.filter(id__in=others).exclude(outcome="open").values_list("id", flat=True)
    steps |= {other: steps_of(other) for other in sealed}
    signatures, documents = signed_parts(steps)
    # A parked answer that was released has been delivered, so it goes in, with the decisions on it.
    rulings = Ruling.objects.filter(item=steps[turn.id][-1]["detail"].get("item", ""))
    released = rulings.filter(item__state="released").values("item__reference")
    own = Blob.objects.filter(~Q(name=WITHHELD) | Q(digest__in=released), subject=turn.id)
    later = [*rulings.values_list("record", flat=True), *(record for find in SEQUELS for record in find(steps))]
    return bundles.export(
        principal,
        "turn",
        turn.id,
        record_ids={*steps, *signatures, *later},
        steps=steps,
        blobs=[
            *own,
            *Blob.objects.filter(subject__in=others, digest__in=[source["blob"] for source in cited]),
        ],
        documents=documents,
        withheld=[WITHHELD],
    )


def signed_parts(steps: Steps, more: Iterable[str] = ()) -> tuple[set[str], list[str]]:
    """The signatures that the steps name, and the content and report of each contract among them."""
    parts = bill_of_materials([step for each in steps.values() for step in each])
    signatures = {*more, *(part["signature"] for part in parts if part["signature"])}
    contracts = Signature.objects.filter(pk__in=signatures, kind__in=("product", "action"))
    return signatures, [document for pair in contracts.values_list("content", "report") for document in pair]
