from dataclasses import dataclass

from apps.actions import workbench
from apps.actions.gate.access import Access
from apps.actions.models import Action
from apps.actions.workbench import ActionStanding, UnsavedAction
from apps.core.api import Endpoints, Nothing
from apps.core.principal import Principal
from apps.ontology.selectors import Which
from apps.trust.selectors import find_visible, visible

endpoints = Endpoints()


@dataclass(frozen=True)
class ActionStandings:
    actions: list[ActionStanding]


@endpoints.add("GET", "action-standings")
def list_action_standings(principal: Principal, _: Nothing) -> ActionStandings:
    """Every action that you may see, with its state and its proof."""
    return ActionStandings([workbench.standing_of(action) for action in visible(principal, Action)])


@endpoints.add("POST", "actions/access")
def preview_access(principal: Principal, given: UnsavedAction) -> Access:
    """What a definition would need in the warehouse, before it is saved."""
    return workbench.preview_access(principal, given)


@endpoints.add("GET", "actions/{name}")
def read_action(principal: Principal, which: Which) -> ActionStanding:
    """An action's manifest and state, what has moved since it was signed, and the agents that hold it."""
    return workbench.standing_of(find_visible(principal, Action, which.name))


@endpoints.add("GET", "actions/{name}/access")
def read_access(principal: Principal, which: Which) -> Access:
    """Each right that an action needs, held or missing, each that its role holds beyond them, and the SQL to run."""
    return workbench.read_access(principal, which.name)
