from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.core.inputs import parse
from apps.core.pages import principal_of
from apps.writes.selectors import ActSearch, list_acts, read_write


@require_safe
def act_log(request: HttpRequest) -> HttpResponse:
    page = list_acts(principal_of(request), parse(ActSearch, request.GET.dict()))
    return render(request, "circle/writes/log.html", {"acts": page})


@require_safe
def write_page(request: HttpRequest, invocation: str) -> HttpResponse:
    return render(request, "circle/writes/write.html", {"write": read_write(principal_of(request), invocation)})
