"""The pages that show an ontology's facts: the diagram, the metrics and the glossary."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe
from pydantic import Field

from apps.circle.diagram.drawing import Link, Standing, join_counts
from apps.circle.diagram.neighbourhood import neighbourhood
from apps.circle.diagram.overview import overview
from apps.circle.views.ontologies.finding import find_tables
from apps.circle.views.ontologies.frame import Opened, Shown, edit_url, filled
from apps.circle.wording import counted
from apps.core.inputs import Input, Text, parse
from apps.core.refusal import unknown
from apps.ontology.overlay import Knowledge

MATCHES_SHOWN = 12


class Looking(Input):
    q: Text = Field("", max_length=200)
    entity: Text = ""


@dataclass(frozen=True)
class Step:
    title: str
    why: str
    act: str
    url: str


@require_safe
def diagram_page(request: HttpRequest, name: str) -> HttpResponse:
    opened, looking = Opened(request, name), parse(Looking, filled(request))
    entities, links = opened.knowledge.facts.entities, _links(opened.knowledge)
    matches = find_tables(opened.knowledge.facts, looking.q) if looking.q.strip() else []
    chosen = looking.entity or (matches[0].entity if matches else None)
    context: dict[str, Any] = {
        "looking": looking,
        "matches": matches[:MATCHES_SHOWN],
        "more_matches": matches[MATCHES_SHOWN:],
        "step": None if looking.entity or looking.q else _next_step(opened),
    }
    if chosen is None:
        counts = join_counts(links)
        context |= {
            "drawing": overview(links),
            "index": [(each, counts[each]) for each in sorted(entities, key=str.casefold)],
        }
    elif chosen in entities:
        context |= {"around": neighbourhood(chosen, links), **_entity(opened, chosen)}
    else:
        raise unknown("table in use", chosen, entities, status=404)
    return opened.page("diagram", context, tab="ontology")


@require_safe
def metrics_page(request: HttpRequest, name: str) -> HttpResponse:
    opened = Opened(request, name)
    metrics = opened.facts(kind="metric")
    step = _next_step(opened) if metrics else None
    return opened.page("metrics", {"metrics": metrics, "step": step}, tab="ontology-metrics")


@require_safe
def glossary_page(request: HttpRequest, name: str) -> HttpResponse:
    opened = Opened(request, name)
    topics = {kind: opened.facts(kind=kind) for kind in ("concept", "term")}
    return opened.page("glossary", {"topics": topics}, tab="ontology-glossary")


def _next_step(opened: Opened) -> Step | None:
    found, review = opened.summary, opened.url("ontology-review")
    if found.validity.verdict == "invalid":
        return Step("Mend what blocks it", "As it stands, it cannot be signed or released.", "Review", review)
    if found.stage in ("proposed", "approved"):
        why = f"It is {found.stage}. Any change to its facts sends it back to draft."
        return Step("Take it on to release", why, "Open Govern", opened.url("ontology-govern"))
    if opened.may_edit and not opened.knowledge.facts.metrics:
        why = "A metric is a number that agents can ask for, such as revenue. Define one, then make a product of it."
        return Step("Say what to measure", why, "Add a metric", edit_url(opened.name, "metric"))
    if opened.principal.builds and not opened.ontology.products.exists():
        why = "A product names the tables, columns and metrics that an agent can be granted."
        url = reverse("new_product", query={"ontology": opened.name})
        return Step("Choose what agents may read", why, "Make a product", url)
    if opened.may_edit and found.owed:
        why = "A draft is not used, and an answer that rests on a guess is less sure, until a person has looked."
        return Step(f"Review {counted(found.owed, 'fact')}", why, "Review", review)
    return None


def _links(knowledge: Knowledge) -> list[Link]:
    """Drafts too, so that a suggestion can be judged where it would lie."""
    links = []
    for claim in knowledge.claims.values():
        if claim.kind == "join" and claim.id not in knowledge.misfits:
            source, target, join = claim.value["source"], claim.value["target"], knowledge.facts.joins.get(claim.name)
            role = join.role if join else claim.value.get("role") or "_".join(claim.value["columns"])
            standing: Standing = "draft" if not join else "known" if claim.signal.confidence == "HIGH" else "guessed"
            if knowledge.facts.entities.keys() >= {source, target}:
                links.append(Link(source, target, role, standing))
    return links


def _entity(opened: Opened, name: str) -> dict[str, Any]:
    entity, facts = opened.knowledge.facts.entities[name], opened.facts(entity=name)
    about = defaultdict[str | None, list[Shown]](list)
    for each in facts:
        if each.fact.kind not in ("entity", "join", "metric"):
            about[each.fact.attribute].append(each)
    return {
        "chosen": name,
        "entity": entity,
        "about": about[None],
        "attributes": [(column, attribute, about[column]) for column, attribute in entity.attributes.items()],
        "joins": [each for each in facts if each.fact.kind == "join"],
        "metrics": [each for each in facts if each.fact.kind == "metric"],
    }
