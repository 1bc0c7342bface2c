"""The pages that only show."""

import rfc8785
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.circle.views.products.reading import find_product, grid_table, under_review, viewed
from apps.circle.views.products.signing import failed_job
from apps.core.pages import principal_of
from apps.core.refusal import Refusal
from apps.evidence.verifier import digest
from apps.ontology.models import Ontology
from apps.products import workbench
from apps.products.models import Product
from apps.trust.selectors import history, visible


@require_safe
def product_list(request: HttpRequest) -> HttpResponse:
    listed = [viewed(request, product) for product in visible(principal_of(request), Product)]
    return render(request, "circle/products/list.html", {"listed": listed, "connected": Ontology.objects.exists()})


@require_safe
def overview(request: HttpRequest, name: str) -> HttpResponse:
    context = {**under_review(request, find_product(request, name)), "failed": failed_job(request)}
    return render(request, "circle/products/overview.html", context)


@require_safe
def grid(request: HttpRequest, name: str) -> HttpResponse:
    shown = viewed(request, find_product(request, name))
    try:
        context = grid_table(workbench.grid_of(principal_of(request), name).grid)
    except Refusal as refusal:
        context = {"refusal": refusal}
    return render(request, "circle/products/grid.html", {"viewed": shown, **context})


@require_safe
def signatures(request: HttpRequest, name: str) -> HttpResponse:
    product = find_product(request, name)
    versions = [
        (each, digest(rfc8785.dumps(each.content)), digest(rfc8785.dumps(each.report)))
        for each in history(product).versions
    ]
    return render(request, "circle/products/history.html", {"viewed": viewed(request, product), "versions": versions})
