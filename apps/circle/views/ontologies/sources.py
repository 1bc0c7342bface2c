"""Where facts come from, and where they can go: the catalogue, files, a model, and exports."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from apps.circle.views.ontologies.fields import ListField
from apps.circle.views.ontologies.frame import Opened
from apps.core.inputs import parse
from apps.core.pages import ServiceForm, principal_of
from apps.core.refusal import Refusal, at
from apps.jobs.selectors import JobState, job_state, unfinished
from apps.llm.selectors import configured_models
from apps.ontology import exports, imports, services
from apps.ontology.exports import Exporting
from apps.ontology.imports import Importing
from apps.ontology.services import Refreshing
from apps.ontology.suggesting import Suggesting, start_suggesting, suggestions


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class ImportForm(ServiceForm):
    source = forms.ChoiceField(
        widget=forms.RadioSelect,
        initial="dbt",
        choices={"dbt": "dbt", "ossie": "Apache Ossie", "query_log": "Query log"},
    )
    uploads = forms.Field(
        label="Files",
        required=False,
        # After a preview or a refusal, the browser keeps the files that were chosen.
        widget=SeveralFiles({"hx-preserve": True}),
        help_text="For dbt, `manifest.json` and `catalog.json`. For a query log, no file reads `pg_stat_statements`. "
        "Up to 10 MB in all; `assay ontology import` takes more.",
    )
    replace = forms.BooleanField(required=False, label="Drop what this source stated before, and does not now")


class SuggestForm(ServiceForm):
    entities = ListField(label="Tables", required=False, help_text="With commas between. Leave it blank for all.")

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.models = {each.name: f"{each.name} ({each.model})" for each in configured_models()}
        self.fields = {"model": forms.ChoiceField(choices=self.models), **self.fields}


@require_safe
def sources(request: HttpRequest, name: str) -> HttpResponse:
    return _page(Opened(request, name))


@require_POST
def refresh(request: HttpRequest, name: str) -> HttpResponse:
    opened, given = Opened(request, name), parse(Refreshing, {"name": name, "dry_run": "preview" in request.POST})
    opened.principal.require_admin("read a catalogue")
    try:
        done = services.refresh(opened.principal, given)
    except Refusal as refusal:
        return _page(opened, unread=refusal)
    return _page(Opened(request, name), refreshed=done, preview=given.dry_run)


@require_POST
def take_in(request: HttpRequest, name: str) -> HttpResponse:
    opened, form = Opened(request, name), ImportForm(request.POST, request.FILES)
    opened.require_owner()

    def act(fields: dict[str, Any]) -> HttpResponse:
        files = [(each.name, each.read()) for each in fields.pop("uploads")]
        given = parse(Importing, {**fields, "name": name, "dry_run": "preview" in request.POST})
        with at("uploads"):
            done = imports.import_facts(opened.principal, given, files)
        return _page(Opened(request, name), importing=form, imported=done, preview=given.dry_run)

    return form.submit(act) or _page(opened, importing=form)


@require_POST
def suggest(request: HttpRequest, name: str) -> HttpResponse:
    opened, form = Opened(request, name), SuggestForm(request.POST)
    opened.require_owner()

    def act(fields: dict[str, Any]) -> HttpResponse:
        job = start_suggesting(opened.principal, parse(Suggesting, {**fields, "name": name}))
        return redirect(f"{opened.url('ontology-sources', job=job.id)}#model")

    return form.submit(act) or _page(opened, suggesting=form)


@require_safe
def export(request: HttpRequest, name: str) -> HttpResponse:
    done = exports.export(principal_of(request), parse(Exporting, {**request.GET.dict(), "name": name}))
    disposition = content_disposition_header(True, done.filename)
    return HttpResponse(done.text, "application/yaml; charset=utf-8", headers={"Content-Disposition": disposition})


def _page(opened: Opened, **context: Any) -> HttpResponse:
    context = {"importing": ImportForm(), "suggesting": SuggestForm(), "job": _job(opened), **context}
    return opened.page("sources", context, tab="ontology-sources")


def _job(opened: Opened) -> JobState | None:
    """The one that this person has just started, even once it has ended; or else any that is under way."""
    which = suggestions.__name__, opened.ontology.subject
    if (asked := opened.request.GET.get("job", "")).isalnum():
        job = job_state(opened.principal, asked)
        if (job.name, job.subject) == which:
            return job
    return unfinished(*which)
