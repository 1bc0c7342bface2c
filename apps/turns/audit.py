"""Checks what is stored of sealed turns against their seals."""

import orjson

from apps.evidence.models import Blob
from apps.evidence.verifier import Invalid, Json, blob_digest, check_chain, require
from apps.turns.models import Step, Turn


def audit_seals(seals: list[Json]) -> None:
    steps: dict[str, list[Json]] = {seal["id"]: [] for seal in seals}
    for turn, body in Step.objects.filter(turn__in=steps).order_by("turn", "number").values_list("turn", "body"):
        steps[turn].append(orjson.loads(body))
    listed = set(Turn.objects.filter(id__in=steps).values_list("id", "agent__name", "outcome", "verdict"))
    for seal in seals:
        try:
            check_chain(steps[seal["id"]], seal)
            sealed = (seal["id"], seal["agent"], seal["outcome"], seal["verdict"] or "")
            require(sealed in listed, "the agent, outcome or verdict that is listed is not the one that was sealed")
        except Invalid as failure:
            raise Invalid(f"in turn {seal['id']}, {failure}") from None
    for blob in Blob.objects.filter(subject__in=steps).iterator(chunk_size=50):
        recorded = (step["blobs"].get(blob.name) for step in steps[blob.subject])
        intact = blob_digest(blob.salt, blob.text) == blob.digest and blob.digest in recorded
        require(intact, f"in turn {blob.subject}, the {blob.name} differs from what was sealed")
