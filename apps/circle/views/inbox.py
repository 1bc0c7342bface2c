from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.circle.wording import Label
from apps.core.inputs import parse
from apps.core.pages import principal_of
from apps.inbox import decisions
from apps.inbox.decisions import Decision
from apps.inbox.selectors import Listing, list_items, read_item

FACTS_SHOWN = 5

STATES = {
    "open": Label("Open", "warn", "warn"),
    "acknowledged": Label("Acknowledged", "plain", "pass", "An incident moves here once a person has acknowledged it."),
    "cleared": Label("Cleared", "good", "pass", "An incident moves here when Assay finds that its cause has gone."),
}


@require_safe
def item_list(request: HttpRequest) -> HttpResponse:
    listing = parse(Listing, {"state": "open", **request.GET.dict()})
    context = {
        "listing": listing,
        "page": list_items(principal_of(request), listing),
        "states": STATES,
        "shown": STATES[listing.state or "open"],
        "facts_shown": FACTS_SHOWN,
    }
    return render(request, "circle/inbox.html", context)


@require_safe
def item_page(request: HttpRequest, item: str) -> HttpResponse:
    return render(request, "circle/inbox_item.html", {"item": read_item(principal_of(request), item), "states": STATES})


@require_POST
def decide(request: HttpRequest, item: str) -> HttpResponse:
    given = parse(Decision, {"id": item, "decision": request.POST.get("decision")})
    decided = decisions.decide(principal_of(request), given)
    messages.success(request, f"{STATES[decided.state].text}: {decided.title}.")
    return redirect("inbox")
