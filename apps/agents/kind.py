"""The agent as a signable kind."""

from collections.abc import Callable

from apps.agents.models import Agent
from apps.agents.profile import PROTECTING, Profile
from apps.agents.services import set_grants
from apps.core.inputs import Name
from apps.core.principal import Principal
from apps.core.refusal import at, unknown
from apps.evidence.verifier import Json
from apps.trust.kinds import Definition, Kind, State
from apps.trust.models import Signable
from apps.trust.report import Objection, Report


class AgentDefinition(Definition, Profile):
    owner: Name
    products: list[Name] = []


class AgentKind(Kind[Agent, AgentDefinition]):
    model = Agent
    definition = AgentDefinition
    rank = 2

    def define(self, principal: Principal, thing: Agent, definition: AgentDefinition) -> None:
        for gate in definition.gates.keys() - PROTECTING.keys():
            with at("gates", gate):
                raise unknown("gate", gate, PROTECTING)
        thing.document.pop("products", None)
        thing.save()
        with at("products"):
            set_grants(principal, thing, definition.products)

    def content(self, thing: Agent) -> Json:
        return dict(thing.document)

    def validator(self, thing: Agent) -> Callable[[], Report]:
        profile = Profile.model_validate(thing.document)
        acts = any(profile.mode(gate) in ("annotate", "enforce") for gate in PROTECTING)
        caveats = [] if acts else [Objection("caveat", "gates", "no gate can act, so answers go out as they are.")]
        return lambda: Report("structural", ["parts", "gates"], caveats)

    def parts(self, thing: Agent) -> list[Signable]:
        return list(thing.products.order_by("name"))

    def state_when_signed(self, *, blocked: bool) -> State:
        return "changed" if blocked else "unattested"
