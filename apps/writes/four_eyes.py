"""Works out who must approve a change, if anyone, and parks it for them."""

from datetime import UTC, datetime

from apps.accounts.selectors import people_known_as
from apps.actions.changes import quorum_for
from apps.actions.manifest import Manifest
from apps.agents.authority import Authority, authority_named
from apps.agents.models import Agent
from apps.agents.profile import Profile
from apps.inbox import decisions
from apps.inbox.models import Item
from apps.inbox.panels import Panel
from apps.writes.cases import Case
from apps.writes.change import contract_of, summary

PARKED_WRITE = "parked_write"
# How many of a batch's actions its title names.
NAMED = 3


def quorums(authority: Authority, case: Case) -> dict[str, int]:
    """By action, for those that need approval. A threshold counts an action's rows across a whole batch."""
    needed = {}
    for action, writes in case.change.by_action().items():
        contract, rows = contract_of(writes[0]), [row for write in writes for row in write.rows]
        if quorum := quorum_for(contract, rows, undoing=bool(case.undoes)):
            needed[action] = max(quorum, authority.profile.quorum)
    return needed


def panels(authority: Authority, case: Case) -> list[Panel]:
    writes, requesters = case.change.by_action(), _requesters(case)
    return [
        panel(contract_of(writes[action][0]).manifest, authority.profile, authority.owner_id, quorum, requesters)
        for action, quorum in quorums(authority, case).items()
    ]


def panel(
    manifest: Manifest, profile: Profile, owner_id: int | None, quorum: int, requesters: frozenset[int] = frozenset()
) -> Panel:
    """An action's own approvers come first. An agent's owner could otherwise choose who guards another's data."""
    return Panel.of(manifest.approvers or profile.approvers, owner_id, quorum, requesters)


def held_authority(case: Case) -> Authority:
    """For a transaction that parks it. A change of approvers has either committed, or will find it parked."""
    Agent.objects.select_for_update(no_key=True).only("id").get(pk=case.agent_id)
    return authority_named(case.agent)


def park(authority: Authority, case: Case) -> Item:
    return decisions.park(
        PARKED_WRITE,
        f"agent:{case.agent}",
        panels(authority, case),
        _requesters(case),
        datetime.now(UTC) + case.change.lifetime,
        owner_id=authority.owner_id,
        title=_title(case),
        facts=summary(case.change.writes),
        guarded=list(quorums(authority, case)),
        turn=case.turn,
        reference=case.id,
        hash=case.hash,
    )


def _title(case: Case) -> str:
    """It goes into emails, so it holds only Assay's own names."""
    parts, actions = len(case.change.writes), list(case.change.by_action())
    what = f"batch of {parts} writes" if parts > 1 else "write"
    more = f" and {len(actions) - NAMED} more" if len(actions) > NAMED else ""
    return f"{'Undo of a' if case.undoes else 'A'} {what} by {', '.join(actions[:NAMED])}{more}"


def _requesters(case: Case) -> frozenset[int]:
    kind, _, name = case.requester.partition(":")
    known_as = [*([name] if kind == "user" else []), *([case.end_user.id] if case.end_user else [])]
    return frozenset(person.pk for each in known_as for person in people_known_as(each))
