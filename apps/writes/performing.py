"""Takes an invocation from its confirmation to its end.

A write is claimed in the store, made in the warehouse, and then recorded. No transaction spans two of those. One that
is still claimed when its lease runs out is settled by the warehouse's act ledger, and never run again.
"""

import logging
from datetime import UTC, datetime, timedelta
from functools import partial

from apps.actions import performing
from apps.actions.changes import Write
from apps.agents.authority import Authority
from apps.core.refusal import Refusal
from apps.core.store import writing
from apps.evidence.services import keep_blobs
from apps.inbox import decisions
from apps.inbox.services import ASSAY
from apps.notifications.services import tell_host
from apps.warehouse.client import Warehouse, warehouse_at
from apps.warehouse.engine import InDoubt
from apps.warehouse.models import Connection
from apps.writes import four_eyes
from apps.writes.cases import Asker, Case, load
from apps.writes.change import contract_of, end_user_blobs
from apps.writes.entitlement import require_entitled
from apps.writes.log import Occasion, Outcome, log
from apps.writes.models import Ending, Invocation
from apps.writes.preparing import Recording, settled

# Settling is safe at any moment. Too soon, it would only abort a write that was about to begin.
LEASE = timedelta(seconds=10)

BY_SWEEP = Occasion(ASSAY, "sweep")

logger = logging.getLogger("assay.writes")


def confirm(asker: Asker, case: Case, shown_hash: str) -> Recording:
    _require_requester(asker, case)
    if shown_hash != case.invocation.hash:
        message = "That is not the hash of this invocation. Confirm with the `hash` that came with its diff."
        raise Refusal("hash_mismatch", message, status=409)
    if case.state != "prepared":
        return settled(as_it_stands(case))
    _adopt_end_user(asker, case)
    warehouse = require_entitled(asker.authority, case.change, case.end_user)
    at = partial(Occasion, asker.actor, asker.door)
    if contract_of(case.change.writes[0]).manifest.posture == "observe":
        return lambda turn: _observe(case, at(turn))
    if four_eyes.quorums(asker.authority, case):
        decisions.require_deciders(four_eyes.panels(asker.authority, case))
        if refusal := why_it_would_fail(asker.authority, case):
            return lambda turn: end(case, "failed", at(turn), refusal)
        return lambda turn: _park(asker.authority, case, at(turn))
    with writing():
        claimed = claim(case)
    if not claimed:
        return lambda turn: _overtaken(case, at(turn))
    result = attempt(warehouse, case)
    if isinstance(result, Refusal) and result.code in ("warehouse_unavailable", "warehouse_busy"):
        # It says nothing against the change, and nobody's approval is spent, so it may be confirmed again.
        with writing():
            case.move("prepared", due_at=_now() + case.change.lifetime)
        raise result
    return lambda turn: conclude(case, result, at(turn))


def withdraw(asker: Asker, case: Case) -> Recording:
    def recording(turn: str | None) -> Outcome:
        now = case
        while now.state in ("prepared", "parked"):
            is_free = not now.invocation.item or decisions.call_off(asker.actor, now.invocation.item, "withdrawn")
            if is_free and (outcome := end(now, "withdrawn", Occasion(asker.actor, asker.door, turn))).receipt:
                return outcome
            now = load(case.id)
        return Outcome(now, refusal=None if now.state == "withdrawn" else _too_late(now))

    _require_requester(asker, case)
    return recording


def why_it_would_fail(authority: Authority, case: Case) -> Refusal | None:
    """Looks without writing, so that nobody is asked to approve in vain. It raises if it cannot tell."""
    try:
        require_entitled(authority, case.change, case.end_user)
        for contract, write in case.change.parts():
            warehouse = warehouse_at(authority.actions[write.action].wrapped_url, contract.manifest.role)
            performing.require_fresh(contract, write, warehouse.fetch)
    except Refusal as refusal:
        if refusal.status >= 500:
            raise
        return refusal
    return None


def claim(case: Case) -> bool:
    """Records the intent. Only whoever makes this move may go to the warehouse."""
    return case.move("performing", due_at=_now() + LEASE, unless_due=_now() if case.state == "prepared" else None)


def attempt(warehouse: Warehouse, case: Case) -> list[Write] | Refusal | None:
    """What was written, or why nothing was. None while only the warehouse knows."""
    try:
        return performing.perform(warehouse, case.id, case.invocation.hash, case.change.parts())
    except Refusal as refusal:
        return refusal
    except InDoubt:
        return _settled(case)


def conclude(case: Case, result: list[Write] | Refusal | None, occasion: Occasion) -> Outcome:
    if result is None:
        return Outcome(case)
    if isinstance(result, Refusal):
        return end(case, "failed", occasion, result)
    written = case.change.model_copy(update={"writes": result}).blob("written")
    if (outcome := end(case, "performed", occasion, written=written.digest)).receipt:
        keep_blobs(case.id, [written])
    return outcome


def end(case: Case, state: Ending, occasion: Occasion, refusal: Refusal | None = None, written: str = "") -> Outcome:
    """Joins its caller's transaction. If something else has ended it first, that stands."""
    before = case.state
    if not case.move(state, code=refusal.code if refusal else "", written=written):
        return as_it_stands(load(case.id))
    outcome = log(case, state, occasion, refusal)
    if item := case.invocation.item:
        decisions.conclude(item, state)
    # A host that is waiting for this very reply needs no webhook.
    if item or (before == "performing" and not occasion.turn):
        code = case.invocation.code or None
        tell_host(case.agent, f"write.{state}", {"invocation": case.id, "state": state, "code": code})
    return outcome


def as_it_stands(case: Case) -> Outcome:
    """The answer to a confirmation that comes again, or too late."""
    if case.state == "failed":
        message = f"This write failed ({case.invocation.code}), and nothing was written. Prepare it again."
        return Outcome(case, refusal=Refusal(case.invocation.code, message, status=409))
    is_over = case.state in ("batched", "rejected", "withdrawn", "expired")
    return Outcome(case, refusal=_too_late(case) if is_over else None)


def settle_due(batch: int = 200) -> None:
    """Expires what was never confirmed, and finds out what became of each write whose lease has run out."""
    due = Invocation.objects.filter(due_at__lte=_now()).order_by("id").values_list("id", flat=True)
    after, unreachable = "", set[str]()
    while ids := list(due.filter(id__gt=after)[:batch]):
        after = ids[-1]
        for case in map(load, ids):
            if case.state == "prepared":
                with writing():
                    _overtaken(case, BY_SWEEP)
            elif case.state == "performing" and case.change.database not in unreachable:
                if (result := _settled(case)) is None:
                    unreachable.add(case.change.database)
                with writing():
                    conclude(case, result, BY_SWEEP)


def _settled(case: Case) -> list[Write] | Refusal | None:
    manifest = contract_of(case.change.writes[0]).manifest
    warehouse = warehouse_at(Connection.objects.get(name=manifest.connection).wrapped_url, manifest.role)
    try:
        if warehouse.database != case.change.database:
            raise Refusal("stale", f"The connection {manifest.connection} now leads to another database.")
        written = performing.settle(warehouse, case.id, case.change.writes)
    except (InDoubt, Refusal) as failure:
        logger.warning("Invocation %s is not settled yet: %s", case.id, getattr(failure, "message", "no answer."))
        return None
    message = "The write was cut off, and the warehouse has confirmed that nothing was written. Prepare it again."
    return written or Refusal("interrupted", message, status=503)


def _park(authority: Authority, case: Case, occasion: Occasion) -> Outcome:
    if not case.move("parked", unless_due=_now()):
        return _overtaken(case, occasion)
    case.move("parked", item=four_eyes.park(authority, case).id)
    return log(case, "parked", occasion)


def _observe(case: Case, occasion: Occasion) -> Outcome:
    return log(case, "observed", occasion) if case.move("observed", unless_due=_now()) else _overtaken(case, occasion)


def _overtaken(case: Case, occasion: Occasion) -> Outcome:
    """It could not be moved on from `prepared`: either it has been already, or its time is up."""
    if Invocation.objects.select_for_update().filter(id=case.id, state="prepared", due_at__lte=_now()).first():
        case = load(case.id)
        return Outcome(case, end(case, "expired", occasion).receipt, _too_late(case))
    return as_it_stands(load(case.id))


def _require_requester(asker: Asker, case: Case) -> None:
    if asker.actor != case.invocation.requester:
        raise Refusal("not_your_decision", "Only whoever prepared an invocation confirms or withdraws it.", status=403)


def _adopt_end_user(asker: Asker, case: Case) -> None:
    """Whoever confirms is the requester, and so may not approve."""
    if asker.end_user and not case.end_user:
        with writing():
            (blob,) = end_user_blobs(asker.end_user)
            if Invocation.objects.filter(id=case.id, state="prepared", end_user="").update(end_user=blob.digest):
                keep_blobs(case.id, [blob])
                case.invocation.end_user, case.end_user = blob.digest, asker.end_user


def _too_late(case: Case) -> Refusal:
    if case.state == "batched":
        return Refusal("batched", f"It is part of {case.invocation.batch}. Use that invocation.", status=409)
    code = "expired" if case.state == "expired" else "already_decided"
    return Refusal(code, f"This invocation is already {case.state}. Prepare a new one if it is wanted.", status=409)


def _now() -> datetime:
    return datetime.now(UTC)
