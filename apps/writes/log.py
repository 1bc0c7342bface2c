"""The act log. Every turn of an invocation's state is written here, in the transaction that makes it."""

from dataclasses import dataclass

import orjson

from apps.actions.changes import Write
from apps.actions.statements import statements_in
from apps.core.refusal import Refusal
from apps.core.store import insert, new_id
from apps.evidence.services import record, timestamp
from apps.evidence.verifier import Json, digest
from apps.inbox.panels import as_recorded
from apps.writes.cases import Asker, Case
from apps.writes.change import contract_of
from apps.writes.models import Act, Event


@dataclass(frozen=True, slots=True)
class Occasion:
    actor: str
    door: str
    # With one, the receipt must go into a step of that turn. With none, it is signed alone.
    turn: str | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    case: Case
    # None where nothing happened that had not happened before.
    receipt: Json | None = None
    # It has been recorded, so whoever raises it must first commit.
    refusal: Refusal | None = None


def log(case: Case, event: Event, occasion: Occasion, refusal: Refusal | None = None) -> Outcome:
    receipt = {
        "invocation": case.id,
        "hash": case.hash,
        "written": case.written or None,
        "undoes": case.undoes or None,
        "writes": [_named(write) for write in case.change.writes],
        "requester": {
            "actor": case.requester,
            "door": case.door,
            "turn": case.turn or None,
            "end_user": case.end_user_blob or None,
        },
        **(as_recorded(case.item) if case.item else {"panels": [], "deciders": []}),
    }
    actions = list(case.change.by_action())
    return Outcome(case, _append(case.agent_id, case.agent, actions, event, receipt, occasion, refusal), refusal)


def log_refusal(asker: Asker, actions: list[str], refusal: Refusal, turn: str | None) -> Json:
    """Of a request that moved no invocation. A name that is not granted is only the asker's text, and is left out."""
    authority, occasion = asker.authority, Occasion(asker.actor, asker.door, turn)
    granted = [action for action in actions if action in authority.actions]
    return _append(authority.agent_id, authority.agent["name"], granted, "refused", {}, occasion, refusal)


def _named(write: Write) -> Json:
    return {
        "action": write.action,
        "contract": write.digest,
        "signature": write.signature,
        "operation": write.rows[0].verb,
        "rows": len(write.rows),
        "sql_hashes": [digest(text.encode()) for text in statements_in(contract_of(write), write)],
    }


def _append(
    agent_id: int,
    agent: str,
    actions: list[str],
    event: Event,
    about: Json,
    occasion: Occasion,
    refusal: Refusal | None,
) -> Json:
    receipt = {
        **about,
        "event": event,
        "when": timestamp(),
        "agent": agent,
        "actions": actions,
        "actor": occasion.actor,
        "door": occasion.door,
        "code": refusal.code if refusal else None,
    }
    line = {
        "invocation": about.get("invocation", ""),
        "agent_id": agent_id,
        "event": event,
        "turn": occasion.turn or "",
        "record": "" if occasion.turn else record("act", receipt),
        "receipt": orjson.dumps(receipt).decode(),
    }
    insert(Act, *({"id": new_id(), "action": action, **line} for action in actions or [""]))
    return receipt
