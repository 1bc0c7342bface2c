"""One page for each form that authors facts."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from apps.circle.views.ontologies.forms import AboutForm, AttributeForm, ConceptForm, EntityForm, FactForm, TermForm
from apps.circle.views.ontologies.frame import Opened
from apps.circle.views.ontologies.join_form import JoinForm
from apps.circle.views.ontologies.metric_form import MetricForm
from apps.circle.views.ontologies.wording import named
from apps.core.inputs import parse
from apps.core.refusal import Refusal
from apps.evidence.verifier import Json
from apps.ontology import authoring
from apps.ontology.authoring import Authoring, Reviewing

_FORMS: dict[str, type[FactForm]] = {
    form.kind: form for form in (MetricForm, JoinForm, EntityForm, AttributeForm, ConceptForm, TermForm, AboutForm)
}


@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: HttpRequest, name: str, kind: str) -> HttpResponse:
    if kind not in _FORMS:
        raise Http404
    opened = Opened(request, name)
    opened.require_owner()
    form = _FORMS[kind](opened)
    if fingerprint := request.POST.get("discard"):
        discarding = parse(Reviewing, {"name": name, "act": "discard", "facts": [fingerprint]})
        done = authoring.review(opened.principal, discarding)
        opened.tell(f"Discarded the {done.facts[0]}.", done.changed)
        return redirect(form.back)
    misfit = form.claim and opened.knowledge.misfits.get(form.claim.id)
    return form.submit(lambda given: _save(form, given)) or opened.page("edit", {"form": form, "misfit": misfit})


def _save(form: FactForm, given: Json) -> HttpResponse:
    opened, stated = form.opened, form.stated(given)
    if not stated:
        return redirect(form.back)
    try:
        done = authoring.author(opened.principal, parse(Authoring, {"name": opened.name, **stated}))
    except Refusal as refusal:
        # It may be another fact that this one would break, and then no field here is at fault.
        own = _leads_into(stated, refusal, form.depth)
        refusal.path = (form.field_at(refusal.path[form.depth :]),) if own else ()
        raise
    opened.tell(f"Saved {', '.join(map(named, done.facts))}.", done.changed)
    return redirect(form.back)


def _leads_into(stated: Json, refusal: Refusal, depth: int) -> bool:
    for step in refusal.path[:depth]:
        # A join's place among those stored is not its place here.
        if isinstance(stated, dict):
            if step not in stated:
                return False
            stated = stated[str(step)]
    return bool(refusal.path)
