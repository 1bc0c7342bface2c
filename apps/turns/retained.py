"""An answer that a gate withheld, as a kind of inbox item."""

from typing_extensions import TypedDict

from apps.agents.authority import Authority
from apps.evidence.selectors import blob_texts
from apps.inbox.kinds import ItemKind
from apps.inbox.models import Item
from apps.inbox.services import retain


class Original(TypedDict):
    # With any personal data masked.
    answer: str


def _original(item: Item) -> Original:
    return Original(answer=blob_texts(item.turn, [item.reference])[item.reference])


WITHHELD_ANSWER = ItemKind("withheld_answer", "retained", title="An answer was withheld", detail=_original)


def retain_answer(authority: Authority, turn: str, blob: str) -> None:
    subject, facts = (
        f"agent:{authority.agent['name']}",
        ["A gate withheld it, so its host was given nothing to deliver."],
    )
    retain(WITHHELD_ANSWER.name, subject=subject, owner_id=authority.owner_id, facts=facts, turn=turn, reference=blob)
