"""The form that defines an action."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from apps.accounts.models import Party
from apps.actions.models import Action
from apps.actions.workbench import UnsavedAction, preview_access
from apps.circle import terms
from apps.circle.views.actions import wording
from apps.circle.views.actions.controls import controls
from apps.circle.views.actions.draft import read, stated
from apps.circle.views.actions.reading import access_shown
from apps.circle.views.gated.editing import Editing, offer, on_an_ontology
from apps.circle.views.gated.reading import find_named
from apps.core.inputs import parse
from apps.core.pages import is_htmx, principal_of
from apps.core.refusal import Refusal
from apps.evidence.verifier import Json
from apps.ontology.facts import Entity
from apps.ontology.models import Ontology
from apps.ontology.selectors import knowledge_at
from apps.warehouse.engines import ENGINES
from apps.warehouse.models import Connection

# The keys whose errors are shown beside them: by row for the first three, where a refusal names one.
_BY_ROW = ("attributes", "conditions", "thresholds")
_BESIDE = (
    *_BY_ROW,
    "name",
    "entity",
    "key",
    "shows",
    "max_rows",
    "approvers",
    "quorum",
    "expires_after",
    "connection",
    "role",
)


@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    return on_an_ontology(request, Action.kind, lambda ontology: _editor(request, ontology, None))


@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: HttpRequest, name: str) -> HttpResponse:
    action = find_named(request, Action, name)
    principal_of(request).require_owner(action.owner_id, f"edit the {action}")
    return _editor(request, action.ontology, action)


def _editor(request: HttpRequest, ontology: Ontology, action: Action | None) -> HttpResponse:
    principal, posted, editing = principal_of(request), request.POST, Editing(request, Action, action)
    saved = action.document if action else {"operation": "update"}
    given = (read(posted, saved) if posted else saved) | {"ontology": ontology.name}
    given |= {"name": action.name} if action else {}
    draft, (act, _, name) = stated(given), posted.get("act", "").partition(" ")
    context: dict[str, Any] = {}
    errors: dict[Any, str] = {}
    if act == "save":
        try:
            return editing.save(given)
        except Refusal as refusal:
            errors = _placed(refusal, draft)
    elif act == "check":
        context = access_shown(lambda: preview_access(principal, parse(UnsavedAction, draft)))
        if is_htmx(request):
            return render(request, "circle/actions/parts/rights.html", context)
    elif act in ("add_attributes", "remove_attributes"):
        context = {"acted_in": "attributes", "said": _change(draft["attributes"], name, adding=act == "add_attributes")}
    entities = knowledge_at(ontology.name, ontology.revision).facts.entities
    entity = entities.get(draft.get("entity", ""))
    context |= {
        "editing": editing,
        "ontology": ontology,
        "draft": draft,
        "errors": errors,
        "entity": entity,
        "tables": sorted(
            {draft.get("entity", ""), *(name for name, each in entities.items() if each.self_contained)} - {""}
        ),
        "offer": _offer(request, draft, entity),
        **controls(draft, entity.attributes if entity else {}, errors),
        **_choices(request, ontology),
    }
    return render(request, f"circle/actions/{'parts/terms' if is_htmx(request) else 'editor'}.html", context)


def _placed(refusal: Refusal, draft: Json) -> dict[Any, str]:
    """By the control that it is about. Any other goes at the top."""
    key, row, *_ = *refusal.path, None, None
    message = wording.mistake(refusal, draft)
    if key in _BY_ROW and row is not None and (isinstance(row, int) or row in draft.get(str(key), ())):
        return {(key, row): message}
    return {key if key in _BESIDE else "form": message}


def _change(attributes: Json, name: str, *, adding: bool) -> str:
    if adding:
        attributes.setdefault(name, {})
    else:
        attributes.pop(name, None)
    return f"{'Added' if adding else 'Removed'} {name}."


def _offer(request: HttpRequest, draft: Json, entity: Entity | None) -> Json | None:
    if not entity or draft.get("operation") == "delete":
        return None
    key = [] if draft.get("operation") == "insert" else draft.get("key", entity.key)
    words = {name: (each.label, *each.synonyms) for name, each in entity.attributes.items()}
    return offer(request.POST, "attributes", words, [*key, *draft.get("attributes", ())])


def _choices(request: HttpRequest, ontology: Ontology) -> dict[str, Any]:
    engine, parties = ontology.connection.engine, Party.objects.order_by("name").values_list("name", flat=True)
    return {
        "operations": wording.OPERATIONS,
        "postures": terms.POSTURES,
        "has_roles": ENGINES[engine].has_roles,
        "connections": Connection.objects.filter(engine=engine).order_by("name").values_list("name", flat=True),
        # Anyone may be named, but only an admin is told who there is.
        "parties": parties if principal_of(request).is_admin else [],
    }
