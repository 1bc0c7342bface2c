"""Loads an invocation together with its change, and moves it from one state to the next."""

from dataclasses import dataclass
from datetime import datetime
from typing import cast

from apps.agents.authority import Authority
from apps.core.refusal import Refusal, shown
from apps.core.store import fetch
from apps.evidence.selectors import blob_texts
from apps.turns.table import EndUser
from apps.writes.change import Change
from apps.writes.models import Invocation, State

_FIELDS = ("id", "agent_id", "state", "hash", "end_user", "written", "requester", "door", "turn")
_LINKS = ("undoes", "batch", "item", "code")
_SELECT = (
    f"SELECT a.name, {', '.join(f'i.{name}' for name in (*_FIELDS, *_LINKS))} "
    "FROM writes_invocation i JOIN agents_agent a ON a.id = i.agent_id WHERE "
)


@dataclass(frozen=True, slots=True)
class Asker:
    """Whoever drives an invocation: a host, or a person. Either acts with the agent's grants."""

    authority: Authority
    actor: str
    door: str
    end_user: EndUser | None


@dataclass(slots=True)
class Case:
    invocation: Invocation
    agent: str
    change: Change
    end_user: EndUser | None

    @property
    def id(self) -> str:
        return self.invocation.id

    @property
    def state(self) -> State:
        return cast(State, self.invocation.state)

    def as_written(self) -> Change:
        digest = self.invocation.written
        return Change.model_validate_json(blob_texts(self.id, [digest])[digest])

    def move(
        self, to: State, *, due_at: datetime | None = None, unless_due: datetime | None = None, **links: str
    ) -> bool:
        """From the state that it was loaded in. False if something else has moved it first."""
        changes = "".join(f", {name} = %s" for name in links)
        in_time, deadline = (" AND due_at > %s", [unless_due]) if unless_due else ("", [])
        sql = f"UPDATE writes_invocation SET state = %s, due_at = %s{changes} WHERE id = %s AND state = %s{in_time}"
        if moved := bool(fetch(f"{sql} RETURNING 1", to, due_at, *links.values(), self.id, self.state, *deadline)):
            for name, value in {"state": to, **links}.items():
                setattr(self.invocation, name, value)
        return moved


def load(invocation_id: str) -> Case:
    if case := _loaded("i.id = %s", invocation_id) if invocation_id.isalnum() else None:
        return case
    raise no_such_invocation(invocation_id)


def load_for(asker: Asker, invocation_id: str) -> Case:
    """Another agent's invocation is refused in the same words as none at all."""
    case = load(invocation_id)
    if case.invocation.agent_id != asker.authority.agent_id:
        raise no_such_invocation(invocation_id)
    if case.end_user and asker.end_user and case.end_user.id != asker.end_user.id:
        message = "That invocation was prepared for another end user. Prepare one for this end user."
        raise Refusal("wrong_end_user", message, status=403)
    return case


def with_retry_key(agent_id: int, retry_key: str) -> Case | None:
    return _loaded("i.agent_id = %s AND i.retry_key = %s AND NOT (i.retry_key = '')", agent_id, retry_key)


def no_such_invocation(invocation_id: str) -> Refusal:
    message = (
        f"There is no invocation {shown(invocation_id)} that you may see. Use `invocation` from a prepare's reply."
    )
    return Refusal("unknown_invocation", message, status=404)


def _loaded(test: str, *values: object) -> Case | None:
    for agent, *row in fetch(_SELECT + test, *values):
        found = Invocation(**dict(zip((*_FIELDS, *_LINKS), row, strict=True)))
        texts = blob_texts(found.id, [each for each in (found.hash, found.end_user) if each])
        end_user = EndUser.model_validate_json(texts[found.end_user]) if found.end_user else None
        return Case(found, agent, Change.model_validate_json(texts[found.hash]), end_user)
    return None
