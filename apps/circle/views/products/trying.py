"""The try-it pane. It posts, since a filter's value may be personal and an address is kept in logs."""

from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from apps.circle.exhibits import step_exhibits
from apps.circle.views.ontologies.fields import listed
from apps.circle.views.ontologies.wording import OPS
from apps.circle.views.products.choices import chosen, dimension_choices, metric_choices
from apps.circle.views.products.reading import Viewed, find_product
from apps.core.inputs import parse
from apps.core.pages import is_htmx, principal_of
from apps.core.refusal import Refusal
from apps.evidence.verifier import Json
from apps.products import workbench
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.request import MAX_ATTRIBUTES
from apps.products.workbench import Trying
from apps.turns.selectors import StepContents
from apps.warehouse.catalogue import NUMBERS

ROWS = 100


@require_http_methods(["GET", "HEAD", "POST"])
def try_it(request: HttpRequest, name: str) -> HttpResponse:
    product, posted = find_product(request, name), request.POST
    context: dict[str, Any] = {"viewed": Viewed.of(request, product)}
    running = bool(posted) and is_htmx(request)
    try:
        blueprint = workbench.standing_blueprint(product)
        if not running:
            context["pane"] = _pane(blueprint, posted, (posted or request.GET).get("entity", ""))
        if posted:
            context |= _outcome(request, parse(Trying, {"name": name, **_request(blueprint, posted)}))
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, f"circle/products/{'parts/outcome' if running else 'try'}.html", context)


def _pane(blueprint: Blueprint, posted: QueryDict, entity: str) -> dict[str, Any]:
    """Each list ends in a blank row."""
    metrics = chosen(posted, "metrics") if posted else sorted(blueprint.metrics)[:1]
    dimensions, measures = dimension_choices(blueprint), metric_choices(blueprint)
    entities = {name: shown for name, shown in sorted(blueprint.manifest.entities.items()) if shown}
    attributes = entities.get(entity) or next(iter(entities.values()), [])
    return {
        "plain": posted.get("shape") == "rows" or not blueprint.metrics,
        "metrics": [*metrics, ""],
        "dimensions": [*chosen(posted, "dimensions"), ""],
        "filters": [*_filters(posted), ("", "eq", "")],
        "end_user": [(key, posted.get(f"end_user.{key}", "")) for key in _keys(blueprint)],
        "entity": entity,
        "attributes": [(name, name in posted.getlist("attributes")) for name in attributes],
        "limit": posted.get("limit", ROWS),
        "metric_choices": measures if blueprint.metrics else [],
        "dimension_choices": dimensions,
        "filter_choices": [*dimensions, measures[0]],
        "entities": list(entities),
        "ops": OPS,
    }


def _request(blueprint: Blueprint, posted: QueryDict) -> Json:
    if posted.get("shape") == "rows":
        entity = posted.get("entity", "")
        attributes = posted.getlist("attributes") or blueprint.manifest.entities.get(entity, [])[:MAX_ATTRIBUTES]
        asked: Json = {"entity": entity, "attributes": attributes}
    else:
        asked = {key: chosen(posted, key) for key in ("metrics", "dimensions")}
    limit = posted.get("limit") or str(ROWS)
    return {
        **asked,
        "filters": [{"attribute": name, "op": op, "value": _value(op, text)} for name, op, text in _filters(posted)],
        "end_user": {key: _listed(posted.get(f"end_user.{key}", "")) for key in _keys(blueprint)},
        "order": chosen(posted, "order"),
        "limit": int(limit) if limit.isdecimal() and len(limit) < 10 else limit,
    }


def _outcome(request: HttpRequest, given: Trying) -> dict[str, Any]:
    tried = workbench.try_request(principal_of(request), given)
    numeric = [column["type"] in NUMBERS for column in tried.columns]
    return {
        "tried": tried,
        "order": "".join(given.order[:1]),
        "head": list(zip(tried.columns, numeric, strict=True)),
        "rows": [zip(map(_text, row), numeric, strict=True) for row in tried.rows or ()],
        "unsummable": [
            each["name"] for each in tried.columns[len(given.dimensions) :] if given.dimensions and not each["additive"]
        ],
        "exhibits": step_exhibits(
            StepContents({"tool": "query_product", "detail": {}}, {"plan": tried.plan, "sql": tried.sql})
        ),
    }


def _text(value: object) -> str | None:
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _keys(blueprint: Blueprint) -> list[str]:
    return sorted({rule.key for rule in blueprint.manifest.row_rules})


def _filters(posted: QueryDict) -> list[tuple[str, str, str]]:
    rows = zip(posted.getlist("attribute"), posted.getlist("op"), posted.getlist("value"), strict=False)
    return [row for row in rows if row[0]]


def _value(op: str, text: str) -> str | list[str] | None:
    return None if op in ("is_null", "not_null") else _listed(text) if op in ("in", "not_in", "between") else text


def _listed(text: str) -> list[str]:
    try:
        return listed(text)
    except ValidationError as error:
        raise Refusal("invalid_filter", error.messages[0]) from None
