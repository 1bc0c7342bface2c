"""The agent as a signable kind."""

from collections.abc import Callable

from apps.accounts.selectors import find_approver
from apps.agents.models import Agent
from apps.agents.profile import PROTECTING, Profile
from apps.agents.services import ACTIONS, PRODUCTS, SQL, guard_four_eyes, require_right_to_unmask, set_grants
from apps.core.inputs import Name
from apps.core.principal import Principal
from apps.core.refusal import at, unknown
from apps.evidence.verifier import Json
from apps.ontology.editions import release_in_force
from apps.ontology.models import Ontology
from apps.trust.kinds import Definition, Kind, State, Validator
from apps.trust.models import Signable
from apps.trust.report import Mode, Objection, Report
from apps.trust.selectors import find

# Each is called with an agent whose approvers, quorum or owner may have changed, in the transaction that defines it.
REDEFINED: list[Callable[[Agent], None]] = []


class AgentDefinition(Definition, Profile):
    owner: Name
    products: list[Name] = []
    actions: list[Name] = []
    sql: list[Name] = []


class AgentKind(Kind[Agent, AgentDefinition]):
    model = Agent
    definition = AgentDefinition
    rank = 2

    def define(self, principal: Principal, thing: Agent, definition: AgentDefinition) -> None:
        for gate in definition.gates.keys() - PROTECTING.keys():
            with at("gates", gate):
                raise unknown("gate", gate, PROTECTING)
        for name, release in definition.pins.items():
            with at("pins", name):
                release_in_force(name, find(principal, Ontology, name).revision, release)
        for index, name in enumerate(definition.approvers):
            with at("approvers", index):
                find_approver(principal, name)
        before = Agent.objects.filter(pk=thing.pk).first()
        allowed_before = before and before.document.get("sensitive_columns") == "allow"
        guard_four_eyes(principal, before, thing)
        granted = {what: thing.document.pop(what.key, []) for what in (PRODUCTS, ACTIONS, SQL)}
        thing.save()
        for what, names in granted.items():
            set_grants(principal, thing, what, names)
        for tell in REDEFINED:
            tell(thing)
        if definition.sensitive_columns == "allow" and not allowed_before:
            with at("sensitive_columns"):
                require_right_to_unmask(principal, thing)

    def content(self, thing: Agent) -> Json:
        return {key: value for key, value in thing.document.items() if key != "approvers"}

    def validator(self, thing: Agent, mode: Mode) -> Validator:
        profile = Profile.model_validate(thing.document)
        acts = any(profile.mode(gate) in ("annotate", "enforce", "review") for gate in PROTECTING)
        caveats = [] if acts else [Objection("caveat", "gates", "no gate can act, so answers go out as they are.")]
        return lambda _: Report("structural", ["parts", "gates"], caveats)

    def parts(self, thing: Agent) -> list[Signable]:
        return [*thing.sql.order_by("name"), *thing.products.order_by("name"), *thing.actions.order_by("name")]

    def state_when_signed(self, *, blocked: bool) -> State:
        return "changed" if blocked else "unattested"
