from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from apps.core.pages import is_htmx, principal_of
from apps.jobs.selectors import job_state


@require_safe
def progress(request: HttpRequest, job: str) -> HttpResponse:
    """What circle/parts/job.html polls."""
    state = job_state(principal_of(request), job)
    if state.state == "done" and is_htmx(request):
        return HttpResponseClientRefresh()
    return render(request, "circle/parts/job.html", {"job": state})
