"""What an invocation would do. Its hash is the digest of these very bytes, under a salt."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from pydantic import BaseModel

from apps.actions.changes import Difference, Write, differences
from apps.actions.contract import Contract
from apps.actions.selectors import signed_contract
from apps.core.refusal import Refusal
from apps.evidence.ledger import broken
from apps.evidence.services import Salted
from apps.turns.table import EndUser

MAX_BYTES = 10_000_000


class Change(BaseModel):
    writes: list[Write]
    # The identity of the database that it is for, in case the connection is pointed at another.
    database: str
    # A digest of what was asked, which tells a retry from another request under the same key.
    request: str

    @property
    def lifetime(self) -> timedelta:
        return min(contract_of(write).manifest.lifetime for write in self.writes)

    def parts(self) -> list[tuple[Contract, Write]]:
        """Each write, with the contract that it was prepared under."""
        return [(contract_of(write), write) for write in self.writes]

    def by_action(self) -> dict[str, list[Write]]:
        grouped: dict[str, list[Write]] = {}
        for write in self.writes:
            grouped.setdefault(write.action, []).append(write)
        return grouped

    def diff(self) -> list[Difference]:
        return list(differences(self.parts()))

    def blob(self, name: str) -> Salted:
        return Salted.of(name, self.model_dump_json())

    def sealed(self) -> Salted:
        if len((blob := self.blob("change")).text) > MAX_BYTES:
            raise Refusal("too_large", f"The change is over {MAX_BYTES / 10**6:g} MB. Change fewer rows.", status=413)
        return blob


def contract_of(write: Write) -> Contract:
    if contract := signed_contract(write.signature, write.digest):
        return contract
    raise broken(f"signature {write.signature} is not of the action that a write names")


def end_user_blobs(end_user: EndUser | None) -> list[Salted]:
    return [Salted.of("end_user", end_user.model_dump_json())] if end_user else []


def summary(writes: Iterable[Write]) -> list[str]:
    """In Assay's own names, so that it can go in an item or a record."""
    rows = Counter[tuple[str, str, str]]()
    for write in writes:
        verb = "undo its change to" if write.reversed else write.rows[0].verb
        rows[write.action, verb, contract_of(write).manifest.entity] += len(write.rows)
    return [
        f"`{action}` would {verb} {number:,} row{'s' * (number > 1)} of `{entity}`."
        for (action, verb, entity), number in rows.items()
    ]
