from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from apps.core.inputs import parse
from apps.core.pages import principal_of
from apps.products.models import Product
from apps.trust import services
from apps.trust.kinds import kind_named
from apps.trust.selectors import as_yaml, find, standing
from apps.trust.validation import Subject


@require_http_methods(["GET", "HEAD", "POST"])
def sign(request: HttpRequest, kind: str, name: str) -> HttpResponse:
    principal, subject = principal_of(request), parse(Subject, {"kind": kind, "name": name})
    if request.method == "POST":
        outcome = services.sign(principal, subject.kind, subject.name, seen=request.POST.get("digest", ""))
        messages.success(request, f"Signed the {outcome.kind} {outcome.name}.")
        for caveat in outcome.caveats:
            messages.warning(request, f"Caveat, {caveat}")
        return redirect("home")
    principal.require_admin("sign")
    thing = find(principal, kind_named(subject.kind).model, subject.name)
    readers = sorted(agent.name for agent in thing.agents.all()) if isinstance(thing, Product) else []
    context = {"thing": thing, "definition": as_yaml(thing), "drift": standing(thing).drift, "readers": readers}
    return render(request, "circle/sign.html", context)
