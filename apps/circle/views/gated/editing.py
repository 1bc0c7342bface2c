"""What the editors share. Nothing is kept on the server until it is saved: each button posts the whole form."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from apps.core.inputs import parse
from apps.core.pages import principal_of
from apps.core.refusal import Refusal
from apps.evidence.verifier import Json
from apps.ontology.models import Ontology
from apps.ontology.selectors import Which, find_readable, readable_ontologies
from apps.trust import editing
from apps.trust.models import Signable

OFFERED = 16


class Editing:
    """One post of an editor. `thing` is None for a new one."""

    def __init__(self, request: HttpRequest, model: type[Signable], thing: Signable | None) -> None:
        self.request, self.model, self.kind, self.thing = request, model, model.kind, thing
        # For the form to send back.
        self.edition = request.POST.get("edition", editing.edition(thing)) if thing else None

    def save(self, given: Json) -> HttpResponse:
        # Once told that someone else has saved, a person may choose to save over that.
        replacing, self.edition = self.edition, editing.edition(self.thing) if self.thing else None
        editing.save(principal_of(self.request), self.model, given, replacing=replacing)
        messages.success(self.request, f"Saved the {self.kind} {given['name']}.")
        return redirect(self.kind, given["name"])


def on_an_ontology(request: HttpRequest, kind: str, editor: Callable[[Ontology], HttpResponse]) -> HttpResponse:
    """The editor of a new thing, once the address names its ontology."""
    principal = principal_of(request)
    if not principal.builds:
        raise Refusal("forbidden", f"Only an admin or an owner may define {kind}s. Ask one to do it.", status=403)
    if "ontology" in request.GET:
        return editor(find_readable(principal, parse(Which, {"name": request.GET["ontology"]}).name))
    if len(ontologies := readable_ontologies(principal)) == 1:
        return redirect(f"{request.path}?{urlencode({'ontology': ontologies[0].name})}")
    return render(request, "circle/gated/choose.html", {"ontologies": ontologies, "kind": kind})


def offer(
    posted: QueryDict,
    section: str,
    words: Mapping[str, Iterable[str]],
    taken: Collection[str],
    first: Container[str] = (),
) -> dict[str, Any]:
    """The names that could be added to a section, narrowed by its search. Each is also found by its `words`."""
    found_it = posted.get("act", "").startswith(f"add_{section} ")
    sought, left = "" if found_it else posted.get(f"find_{section}", ""), words.keys() - taken
    part = sought.strip().casefold()
    found = [name for name in left if any(part in word.casefold() for word in (name, *words[name]))]
    found.sort(key=lambda name: (name.casefold() != part, part not in name.casefold(), name not in first, name))
    more = max(len(found) - OFFERED, 0)
    return {"section": section, "sought": sought, "names": found[:OFFERED], "more": more, "left": len(left)}
