"""The agents that hold an action, and who would decide their writes."""

from dataclasses import dataclass
from typing import Literal

from apps.actions.manifest import Manifest
from apps.actions.models import Action
from apps.agents.models import Agent
from apps.agents.profile import Profile
from apps.core.principal import Principal
from apps.trust.selectors import find_visible
from apps.writes.four_eyes import panel
from apps.writes.models import Act


@dataclass(frozen=True)
class ActionHolder:
    agent: str
    owner: str | None
    # Whether its parked writes go to named approvers, or to its owner.
    standing: Literal["approver", "owner"]
    # Those who could decide one today. An approver who asked for a write cannot decide that one.
    deciders: list[str]
    # The approvals that an ordinary write needs, and the most that one past a threshold does. Zero where none parks.
    quorum: int
    highest_quorum: int


def holders_of(principal: Principal, name: str) -> list[ActionHolder]:
    action = find_visible(principal, Action, name)
    manifest = Manifest.model_validate(action.document)
    return [_holder(manifest, agent) for agent in action.agents.select_related("owner").order_by("name")]


def is_in_use(action: str) -> bool:
    return Act.objects.filter(action=action).exclude(event="refused").exists()


def _holder(manifest: Manifest, agent: Agent) -> ActionHolder:
    profile = Profile.model_validate(agent.document)
    asked = (manifest.quorum_past(thresholds) for thresholds in ([], manifest.thresholds))
    quorum, highest = (each and max(each, profile.quorum) for each in asked)
    deciding = panel(manifest, profile, agent.owner_id, highest)
    deciders = sorted(person.name for person in deciding.people())
    return ActionHolder(
        agent.name, agent.owner.name if agent.owner else None, deciding.standing, deciders, quorum, highest
    )
