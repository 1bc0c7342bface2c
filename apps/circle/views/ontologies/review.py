"""The review queue."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from apps.circle.views.ontologies import wording
from apps.circle.views.ontologies.frame import MOST_FACTS, Opened, Shown, filled
from apps.circle.wording import METHODS, counted
from apps.core.inputs import parse
from apps.core.refusal import Refusal
from apps.ontology import authoring
from apps.ontology.authoring import Reviewing

PAGE_LENGTH = 50

_PLACES = {kind: place for place, kind in enumerate(wording.KINDS)}


@require_http_methods(["GET", "HEAD", "POST"])
def review(request: HttpRequest, name: str) -> HttpResponse:
    opened, refused = Opened(request, name), None
    # One box can stand for many facts, since a form may send only so many fields.
    selected = " ".join(request.POST.getlist("facts")).split()
    if request.method == "POST":
        opened.require_owner()
        try:
            _act(opened, request.POST.get("act"), selected)
            return redirect(request.get_full_path())
        except Refusal as refusal:
            refused = refusal
    filters = filled(request)
    number, everything = filters.pop("page", None), filters.pop("show", None) == "all"
    found = sorted(opened.facts(**{**filters, "owed": not everything}), key=_place)
    fitting = [each for each in found if not each.fact.misfit]
    context = {
        "refusal": refused,
        "selected": set(selected),
        "filters": filters,
        "everything": everything,
        "misfits": [each for each in found if each.fact.misfit],
        "page": Paginator(fitting, PAGE_LENGTH).get_page(number),
        "fingerprints": " ".join(each.fact.fingerprint for each in fitting),
        "cut_short": len(found) == MOST_FACTS,
        "kinds": wording.KINDS,
        "states": wording.FACT_STATES,
        "methods": METHODS,
    }
    return opened.page("review", context, tab="ontology-review")


def _act(opened: Opened, act: str | None, selected: list[str]) -> None:
    if not selected:
        raise Refusal("invalid_input", "Select at least one fact first.")
    given = parse(Reviewing, {"name": opened.name, "act": act, "facts": selected})
    done = authoring.review(opened.principal, given)
    rest = len(set(selected)) - len(done.facts)
    left = f" That does not move the other {rest:,}." if rest else ""
    opened.tell(f"{wording.REVIEWED[given.act].format(counted(len(done.facts), 'fact'))}.{left}", done.changed)


def _place(shown: Shown) -> tuple[object, ...]:
    """A guess that is in use comes first, since answers rest on it. Then the drafts, and then the rest."""
    fact = shown.fact
    return fact.confidence == "HIGH", shown.label != wording.GUESSED, _PLACES[fact.kind], fact.name
