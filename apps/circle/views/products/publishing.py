"""A product for other tools: as a data contract, and as views in the warehouse."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_safe

from apps.circle.views.products.choices import chosen, dimension_choices, metric_choices
from apps.circle.views.products.reading import Viewed, find_product
from apps.circle.wording import counted
from apps.core.inputs import parse
from apps.core.pages import principal_of
from apps.core.refusal import Refusal
from apps.products import workbench
from apps.products.publishing import Publishing, publish
from apps.trust.services import require_as_seen
from apps.warehouse.models import Connection


@require_safe
def contract(request: HttpRequest, name: str) -> HttpResponse:
    exported = workbench.export_contract(principal_of(request), find_product(request, name).name)
    headers = {"Content-Disposition": content_disposition_header(True, exported.filename)}
    return HttpResponse(exported.text, content_type="application/yaml", headers=headers)


@require_http_methods(["GET", "HEAD", "POST"])
def views(request: HttpRequest, name: str) -> HttpResponse:
    """The address holds the metrics and the grain, so that a POST runs the SQL that the page showed."""
    principal, product = principal_of(request), find_product(request, name)
    metrics, dimensions = chosen(request.GET, "metrics"), chosen(request.GET, "dimensions")
    asked = {"name": name, "metrics": metrics, "dimensions": dimensions or None}
    context: dict[str, Any] = {
        "viewed": Viewed.of(request, product),
        "metrics": [*metrics, ""],
        "dimensions": [*dimensions, ""],
    }
    if request.method == "POST":
        principal.require_admin("change a warehouse")
    if principal.is_admin:
        context["connections"] = Connection.objects.order_by("name").values_list("name", flat=True)
        context["connection"] = request.POST.get("connection") or product.ontology.connection.name
    try:
        blueprint = workbench.standing_blueprint(product)
        context |= {"metric_choices": metric_choices(blueprint), "dimension_choices": dimension_choices(blueprint)}
        context["written"] = publish(principal, parse(Publishing, asked))
        if request.method == "POST":
            require_as_seen(product, request.POST.get("digest", ""))
            done = publish(principal, parse(Publishing, {**asked, "connection": request.POST.get("connection", "")}))
            messages.success(request, f"Published {counted(len(done.views), 'view')} in the schema `{done.schema}`.")
            return redirect(request.get_full_path())
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, "circle/products/publish.html", context)
