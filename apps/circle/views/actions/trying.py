"""The dry run. It posts, since a key or a value may be personal and an address is kept in logs."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from apps.actions.contract import Contract
from apps.actions.preparing import Request
from apps.actions.selectors import content_of
from apps.circle import terms
from apps.circle.views.actions.reading import view
from apps.circle.views.ontologies.fields import listed
from apps.core.pages import is_htmx, principal_of
from apps.core.refusal import Refusal
from apps.writes import services


@dataclass(frozen=True)
class Blank:
    """Where a value is typed. One that is left blank is not given."""

    attribute: str
    field: str
    typed: str
    hint: str
    choices: list[str]
    may_be_emptied: bool = False
    is_emptied: bool = False


@require_http_methods(["GET", "HEAD", "POST"])
def dry_run(request: HttpRequest, name: str) -> HttpResponse:
    viewed, posted = view(request, name), request.POST
    context: dict[str, Any] = {"viewed": viewed}
    try:
        services.require_may_try(principal_of(request), viewed.thing)
        contract = Contract(content_of(viewed.thing))
        keys, values = _keys(contract, posted), _values(contract, posted)
        context["parts"] = {"Which row": keys, "What to write": values}
        if request.method == "POST":
            context["tried"] = services.dry_run(principal_of(request), name, _request(contract, keys, values))
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, f"circle/actions/{'parts/outcome' if is_htmx(request) else 'try'}.html", context)


def _keys(contract: Contract, posted: QueryDict) -> list[Blank]:
    manifest, several = contract.manifest, " · commas between several" if contract.takes_several else ""
    left = " · blank if the warehouse gives it" if manifest.operation == "insert" else ""
    return [
        Blank(name, field, posted.get(field, ""), f"{contract.columns[name].shape}{several}{left}", [])
        for name in contract.key
        if name not in manifest.attributes
        for field in [f"key.{name}"]
    ]


def _values(contract: Contract, posted: QueryDict) -> list[Blank]:
    return [
        Blank(
            attribute=name,
            field=f"values.{name}",
            typed=posted.get(f"values.{name}", ""),
            hint=terms.domain(domain, contract.target.attributes[name]),
            choices=contract.columns[name].choices,
            may_be_emptied=domain.nullable,
            is_emptied=name in posted.getlist("emptied"),
        )
        for name, domain in contract.manifest.attributes.items()
    ]


def _request(contract: Contract, keys: list[Blank], values: list[Blank]) -> Request:
    try:
        key = {
            each.attribute: listed(each.typed) if contract.takes_several else each.typed for each in keys if each.typed
        }
    except ValidationError as error:
        raise Refusal("invalid_input", error.messages[0]) from None
    given = (each for each in values if each.typed or each.is_emptied)
    return Request(key=key, values={each.attribute: None if each.is_emptied else each.typed for each in given})
