from django.http import HttpResponse
from django.urls import include, path

from apps.accounts import api as accounts
from apps.agents import api as agents
from apps.core.views import health
from apps.doors.rest import routes
from apps.evidence import api as evidence
from apps.ontology import api as ontology
from apps.trust import api as trust
from apps.turns import api as turns

endpoints = [endpoint for app in (turns, trust, ontology, agents, accounts, evidence) for endpoint in app.endpoints]

urlpatterns = [
    path("api/v1/", include(routes(endpoints))),
    path("healthz", health),
    path("sign-in/<token>", lambda *_, **__: HttpResponse(), name="sign-in-link"),
]
