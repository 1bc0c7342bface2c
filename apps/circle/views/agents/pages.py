from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.agents.api import Which, describe_agent
from apps.agents.gates import GateSettings, set_gates
from apps.agents.models import Agent
from apps.agents.profile import Profile
from apps.circle import gates, wording
from apps.circle.answer import marked
from apps.circle.views.agents import forms
from apps.circle.wording import Label
from apps.core.inputs import parse
from apps.core.pages import is_htmx, principal_of
from apps.core.refusal import Refusal
from apps.evidence.verifier import Json
from apps.trust.selectors import find_visible, visible
from apps.turns.gates import GATES
from apps.turns.playground import Sample, play
from apps.turns.selectors import assessors

_ACTIONS = {
    "pass": Label("Delivered", "plain", "call"),
    "mask": Label("Masked", "warn", "lock"),
    "withhold": Label("Withheld", "bad", "refuse", "Nothing. The original would be retained in the inbox."),
    "refuse": Label("Refused", "bad", "refuse", "Nothing. The request would be refused before the agent ran."),
    "park": Label("Parked", "warn", "clock", "Nothing, until a person released it from the inbox."),
}


@require_safe
def agent_list(request: HttpRequest) -> HttpResponse:
    listed = [
        (agent, Profile.model_validate(agent.document), wording.state_label(agent))
        for agent in visible(principal_of(request), Agent)
    ]
    return render(request, "circle/agents/list.html", {"listed": listed})


@require_safe
def agent_page(request: HttpRequest, name: str) -> HttpResponse:
    return _page(request, _agent(request, name))


@require_POST
def save_gates(request: HttpRequest, name: str) -> HttpResponse:
    agent, given = _agent(request, name), forms.gate_settings(request.POST)
    try:
        set_gates(principal_of(request), parse(GateSettings, {**given, "name": name}))
    except Refusal as refusal:
        return _page(request, agent, refusal.status, given, refusal=refusal)
    messages.success(request, f"Saved the gates of {name}. They hold from its next call.")
    return redirect("agent", name)


@require_POST
def playground(request: HttpRequest, name: str) -> HttpResponse:
    agent = _agent(request, name)
    try:
        context, status = _played(request, parse(Sample, {**forms.sample(request.POST), "name": name})), 200
    except Refusal as refusal:
        context, status = {"unplayed": refusal}, refusal.status
    if is_htmx(request):
        return render(request, "circle/agents/parts/played.html", context, status=status)
    return _page(request, agent, status, typed=request.POST, **context)


def _agent(request: HttpRequest, name: str) -> Agent:
    return find_visible(principal_of(request), Agent, parse(Which, {"name": name}).name)


def _played(request: HttpRequest, sample: Sample) -> dict[str, Any]:
    played = play(principal_of(request), sample)
    text = sample.question if played["marked"] == "question" else sample.text
    return {
        "played": played,
        "action": _ACTIONS[played["action"]],
        "verdict": played["verdict"] and wording.VERDICTS[played["verdict"]],
        "is_unchanged": played["text"] == sample.text,
        "marked": marked(text, played["figures"], played["findings"]),
        "readings": [each for each in gates.read_gates(played["gates"]) if each.mode],
    }


def _page(
    request: HttpRequest, agent: Agent, status: int = 200, unsaved: Json | None = None, **more: Any
) -> HttpResponse:
    principal, bound = principal_of(request), assessors()
    summary = describe_agent(principal, Which(name=agent.name))
    chosen = unsaved or {**summary, "gates": summary["overrides"]}
    rows = [
        {
            "gate": gate,
            "mode": summary["gates"][name],
            "does": gates.MODES[name][summary["gates"][name]],
            "modes": gates.MODES[name],
            "override": chosen["gates"].get(name, ""),
            "properties": [each for each in bound.properties if each.gate == name],
        }
        for name, gate in GATES.items()
    ]
    context = {
        "agent": agent,
        "summary": summary,
        "label": wording.state_label(agent),
        "managed": principal.manages(agent.owner_id),
        "chosen": chosen,
        "postures": gates.POSTURES,
        "rows": rows,
        "ungated": [each for each in bound.properties if not each.gate],
        "judges": bound.judges,
        "categories": forms.CATEGORIES,
        "directions": forms.DIRECTIONS,
    }
    return render(request, "circle/agents/agent.html", context | more, status=status)
