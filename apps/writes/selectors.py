"""Reads writes for people: one in full, and the act log."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, cast

import orjson
from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from pydantic import Field

from apps.actions.changes import Difference
from apps.actions.models import Action
from apps.actions.statements import statements_in
from apps.agents.models import Agent
from apps.core.inputs import Input, Name, Text
from apps.core.principal import Principal
from apps.evidence.selectors import verified_statement
from apps.evidence.verifier import Json
from apps.inbox.selectors import may_see
from apps.turns.journal import first_step
from apps.turns.receipts import text_of
from apps.writes.cases import Case, load, no_such_invocation, undone_by
from apps.writes.change import contract_of
from apps.writes.models import Act, Event, Invocation, State
from apps.writes.offers import Terms, terms_of
from apps.writes.replies import progress


class ActSearch(Input):
    action: Name | None = None
    agent: Name | None = None
    event: Event | None = None
    before: Annotated[Text, Field(max_length=32)] | None = Field(None, description="`older` from the previous page.")
    limit: int = Field(50, ge=1, le=200)


@dataclass(frozen=True)
class ActLine:
    id: str
    at: datetime
    event: Event
    action: str | None
    invocation: str | None
    # The turn that its receipt is sealed into, or else the record in which it is signed alone.
    turn: str | None
    record: str | None
    receipt: Json


@dataclass(frozen=True)
class ActPage:
    acts: list[ActLine]
    older: str | None


@dataclass(frozen=True)
class SignedAction:
    """The contract as it was when the write was prepared."""

    action: str
    terms: Terms
    connection: str
    role: str | None
    digest: str
    signed_by: str
    statements: list[str]


@dataclass(frozen=True)
class WriteRecord:
    id: str
    agent: str
    state: State
    hash: str
    code: str | None
    # The agent or the person who asked, and whom the host said it was for.
    requester: str
    end_user: str | None
    door: str
    turn: str | None
    question: str | None
    diff: list[Difference]
    contracts: list[SignedAction]
    item: str | None
    batch: str | None
    undoes: str | None
    # The latest undo of it that was performed, or is on its way.
    undone_by: str | None
    # Oldest first.
    acts: list[ActLine]
    # Which of undo, confirm and withdraw you may do now.
    moves: tuple[str, ...] = ()


def read_write(principal: Principal, invocation_id: str) -> WriteRecord:
    case = find_write(principal, invocation_id)
    record, is_theirs = describe(case), case.requester == principal.actor
    is_undoable = all(
        contract.can_undo([row.verb for row in write.rows], backwards=write.reversed)
        for contract, write in case.change.parts()
    )
    may = {
        "undo": case.state == "performed" and is_undoable and not record.undone_by and manages(principal, case),
        "confirm": is_theirs and case.state == "prepared",
        "withdraw": is_theirs and case.state in ("prepared", "parked"),
    }
    return replace(record, moves=tuple(move for move, is_open in may.items() if is_open))


def find_write(principal: Principal, invocation_id: str) -> Case:
    case = load(invocation_id)
    item = progress(case).get("item")
    if principal.sees_everything or _owns(principal, case) or (item and may_see(principal, item)):
        return case
    raise no_such_invocation(invocation_id)


def manages(principal: Principal, case: Case) -> bool:
    return principal.is_admin or (principal.builds and _owns(principal, case))


def describe(case: Case) -> WriteRecord:
    """For a caller that has authorised the reader."""
    stands = progress(case)
    contracts = [
        SignedAction(
            action=action,
            terms=terms_of(contract),
            connection=contract.manifest.connection,
            role=contract.manifest.role,
            digest=writes[0].digest,
            signed_by=verified_statement(writes[0].signature)["signer"],
            statements=list(dict.fromkeys(text for write in writes for text in statements_in(contract, write))),
        )
        for action, writes in case.change.by_action().items()
        for contract in [contract_of(writes[0])]
    ]
    acts = Act.objects.filter(invocation=case.id, action=contracts[0].action).order_by("id")
    return WriteRecord(
        id=case.id,
        agent=case.agent,
        state=stands["state"],
        hash=case.hash,
        code=stands.get("code"),
        requester=case.requester,
        end_user=case.end_user.id if case.end_user else None,
        door=case.door,
        turn=case.turn or None,
        question=text_of(first_step(case.turn), "question") if case.turn else None,
        diff=case.change.diff(),
        contracts=contracts,
        item=stands.get("item"),
        batch=case.batch or None,
        undoes=case.undoes or None,
        undone_by=undone_by(case.id, "parked", "performing", "performed"),
        acts=[_line(act) for act in acts],
    )


def states_of(invocations: Collection[str]) -> dict[str, State]:
    """For a caller that has authorised the reader. A part of a batch has the state of its batch."""
    of_batch = Subquery(Invocation.objects.filter(id=OuterRef("batch")).values("state"))
    found = Invocation.objects.filter(id__in=invocations).annotate(stands=Coalesce(of_batch, "state"))
    return dict(found.values_list("id", "stands"))


def list_acts(principal: Principal, search: ActSearch) -> ActPage:
    """Newest first: of every agent for an admin or an auditor, and otherwise of one's own agents and actions."""
    tests = {"action": search.action, "agent__name": search.agent, "event": search.event, "id__lt": search.before}
    acts = Act.objects.filter(**{test: value for test, value in tests.items() if value})
    if not principal.sees_everything:
        agents, actions = (model.objects.filter(owner__in=principal.parties) for model in (Agent, Action))
        acts = acts.filter(Q(agent__in=agents) | Q(action__in=actions.values("name")))
    found = list(acts.order_by("-id")[: search.limit + 1])
    page = [_line(act) for act in found[: search.limit]]
    return ActPage(page, page[-1].id if len(found) > search.limit else None)


def _owns(principal: Principal, case: Case) -> bool:
    """The agent, or every action in the change."""
    names = case.change.by_action().keys()
    agents, actions = (model.objects.filter(owner__in=principal.parties) for model in (Agent, Action))
    return agents.filter(pk=case.agent_id).exists() or actions.filter(name__in=names).count() == len(names)


def _line(act: Act) -> ActLine:
    links = (each or None for each in (act.action, act.invocation, act.turn, act.record))
    action, invocation, turn, record = links
    at = datetime.fromisoformat((receipt := orjson.loads(act.receipt))["when"])
    return ActLine(act.id, at, cast(Event, act.event), action, invocation, turn, record, receipt)
