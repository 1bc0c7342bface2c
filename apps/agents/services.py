"""Grants and keys."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from apps.accounts.models import ApiKey
from apps.accounts.services import cancel_key, issue_key
from apps.agents.models import Agent
from apps.core.principal import Principal
from apps.core.refusal import Refusal, at, shown
from apps.evidence.services import record_change
from apps.products.models import Product
from apps.trust.selectors import find
from apps.trust.services import changing_definitions


def grant(principal: Principal, agent_name: str, product_name: str) -> Agent:
    with changing_definitions():
        agent, product = find(principal, Agent, agent_name), find(principal, Product, product_name)
        principal.require_owner(product.owner_id, f"grant the {product}")
        if not agent.products.contains(product):
            agent.products.add(product)
            record_change(principal, "grant.add", f"agent:{agent.name}", product=product.name)
    return agent


def withdraw(principal: Principal, agent_name: str, product_name: str) -> Agent:
    """The owner of either end may do it."""
    with changing_definitions():
        agent, product = find(principal, Agent, agent_name), find(principal, Product, product_name)
        if not principal.manages(agent.owner_id):
            principal.require_owner(product.owner_id, f"withdraw the {product}")
        _withdraw(principal, agent, product)
    return agent


def set_grants(principal: Principal, agent: Agent, names: Sequence[str]) -> None:
    """For someone who may define the agent: they can keep or drop any grant, but add only what they may grant."""
    held = {product.name: product for product in agent.products.order_by("name")}
    for name in [name for name in held if name not in names]:
        _withdraw(principal, agent, held[name])
    for index, name in enumerate(names):
        if name not in held:
            with at(index):
                grant(principal, agent.name, name)


def create_agent_key(principal: Principal, name: str) -> str:
    agent = find(principal, Agent, name)
    principal.require_owner(agent.owner_id, f"make a key for the {agent}")
    return issue_key(principal, ApiKey(agent=agent.name))


def managed_keys(principal: Principal) -> QuerySet[ApiKey]:
    """A person's own keys, and those of the agents that they own."""
    keys = ApiKey.objects.select_related("user")
    owned = Agent.objects.filter(owner__in=principal.parties if principal.builds else ()).values("name")
    return keys if principal.is_admin else keys.filter(Q(user__name=principal.name) | Q(agent__in=owned))


def revoke_key(principal: Principal, key_id: str) -> ApiKey:
    # A whole key may be given, as found in a leak: it starts with its id.
    key_id = "_".join(key_id.split("_")[:3])
    key = managed_keys(principal).filter(id=key_id).first()
    if key is None:
        message = f"None of your keys has the id {shown(key_id[:24])}. `assay key list` shows them."
        raise Refusal("unknown_name", message, status=404)
    cancel_key(principal, key)
    key.refresh_from_db()
    return key


def _withdraw(principal: Principal, agent: Agent, product: Product) -> None:
    if agent.products.contains(product):
        agent.products.remove(product)
        record_change(principal, "grant.remove", f"agent:{agent.name}", product=product.name)
