"""The list of ontologies, and connecting a database to make one."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import HttpResponseClientRedirect

from apps.circle.views.ontologies.frame import heading
from apps.circle.wording import counted
from apps.core.inputs import parse
from apps.core.pages import is_htmx, principal_of
from apps.core.refusal import Refusal
from apps.ontology import services
from apps.ontology.admin import ConnectionForm
from apps.ontology.governance import summary
from apps.ontology.selectors import readable_ontologies
from apps.ontology.services import NewConnection
from apps.warehouse.models import Connection


@require_safe
def ontology_list(request: HttpRequest) -> HttpResponse:
    rows = [heading(ontology, summary(ontology)) for ontology in readable_ontologies(principal_of(request))]
    return render(request, "circle/ontologies/list.html", {"rows": rows})


@require_http_methods(["GET", "HEAD", "POST"])
def connect(request: HttpRequest) -> HttpResponse:
    principal = principal_of(request)
    principal.require_admin("connect a database")

    def act(fields: dict[str, Any]) -> HttpResponse:
        given = parse(NewConnection, fields)
        if Connection.objects.filter(name=given.name).exists():
            message = f"A database is connected as {given.name} already. Choose another name, or see Connections."
            raise Refusal("name_taken", message, path=("name",))
        try:
            done = services.connect(principal, given)
        except Refusal as refusal:
            refusal.path = ("url",)
            raise
        found = f"{counted(done.entities, 'table')} and {counted(done.joins, 'join')}"
        messages.success(request, f"Connected {done.name}, and found {found}.")
        if done.unsampled:
            messages.warning(
                request, f"These gave no sample, so check their sensitive tags: {', '.join(done.unsampled)}."
            )
        landing = reverse("ontology", args=[done.name])
        return HttpResponseClientRedirect(landing) if is_htmx(request) else redirect(landing)

    form = ConnectionForm(request.POST or None)
    del form.fields["ontology"]
    # The string is never sent back, so after a refusal the browser keeps what was typed.
    form.fields["url"].widget.attrs["hx-preserve"] = True
    return form.submit(act) or render(request, "circle/ontologies/connect.html", {"form": form})
