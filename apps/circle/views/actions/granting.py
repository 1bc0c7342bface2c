"""Which agents hold an action, who would decide their writes, and how a host calls it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.actions.selectors import content_of
from apps.agents import services
from apps.agents.models import Agent
from apps.circle import commands
from apps.circle.views.actions import wording
from apps.circle.views.actions.reading import Viewed, view
from apps.core.inputs import parse
from apps.core.pages import principal_of
from apps.core.refusal import Refusal
from apps.ontology.selectors import Which
from apps.trust.selectors import visible
from apps.writes.holders import holders_of

EXAMPLES = 3


@require_safe
def agents(request: HttpRequest, name: str) -> HttpResponse:
    return _page(request, view(request, name))


@require_POST
def grant(request: HttpRequest, name: str) -> HttpResponse:
    viewed = _managed(request, name)
    try:
        agent = services.grant(principal_of(request), _agent(request), services.ACTIONS, name)
    except Refusal as refusal:
        return _page(request, viewed, refusal)
    messages.success(request, f"Granted the {viewed.thing} to {agent.name}.")
    return redirect("action_agents", name)


@require_POST
def withdraw(request: HttpRequest, name: str) -> HttpResponse:
    viewed = _managed(request, name)
    agent = services.withdraw(principal_of(request), _agent(request), services.ACTIONS, name)
    messages.success(request, f"Withdrew the {viewed.thing} from {agent.name}.")
    return redirect("action_agents", name)


def candidates(request: HttpRequest, viewed: Viewed) -> list[str]:
    """Those to suggest. An owner may also name an agent that is someone else's."""
    return [agent.name for agent in visible(principal_of(request), Agent) if agent.name not in viewed.holders]


def host_calls(viewed: Viewed) -> tuple[str, str]:
    manifest, target = viewed.manifest, content_of(viewed.thing).target
    key = target.key if target and manifest.operation != "insert" else []
    required = [name for name, each in manifest.attributes.items() if each.required]
    parts = {"key": key, "values": required or list(manifest.attributes)[:EXAMPLES]}
    body = {part: {name: name.upper() for name in names} for part, names in parts.items() if names}
    return commands.prepare(viewed.thing.name, body), commands.confirm()


def _page(request: HttpRequest, viewed: Viewed, refusal: Refusal | None = None) -> HttpResponse:
    holders = holders_of(principal_of(request), viewed.thing.name)
    context = {
        "viewed": viewed,
        "holders": [(each, wording.deciders(each), wording.shortfall(each)) for each in holders],
        "candidates": candidates(request, viewed),
        "calls": host_calls(viewed),
        "refusal": refusal,
    }
    return render(request, "circle/actions/agents.html", context)


def _managed(request: HttpRequest, name: str) -> Viewed:
    viewed = view(request, name)
    principal_of(request).require_owner(viewed.thing.owner_id, f"grant or withdraw the {viewed.thing}")
    return viewed


def _agent(request: HttpRequest) -> str:
    return parse(Which, {"name": request.POST.get("agent", "").strip()}).name
