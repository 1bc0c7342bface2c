from django.urls import include, path

from apps.accounts import api as accounts
from apps.actions import api as actions
from apps.agents import api as agents
from apps.circle import api as circle
from apps.core import pages
from apps.core.admin import site
from apps.core.views import health
from apps.doors.rest import routes
from apps.evidence import api as evidence
from apps.inbox import api as inbox
from apps.jobs import api as jobs
from apps.llm import api as llm
from apps.notifications import api as notifications
from apps.ontology import api as ontology
from apps.products import api as products
from apps.trust import api as trust
from apps.turns import api as turns
from apps.writes import api as writes

apis = (
    turns,
    writes,
    trust,
    ontology,
    llm,
    products,
    actions,
    agents,
    inbox,
    jobs,
    notifications,
    accounts,
    evidence,
    circle,
)
endpoints = [endpoint for api in apis for endpoint in api.endpoints]

urlpatterns = [
    path("api/v1/", include(routes(endpoints))),
    path("healthz", health),
    path("", include("apps.circle.urls")),
    path("", include("apps.accounts.urls")),
    path("admin/", site.urls),
]

handler400 = pages.bad_request
handler403 = pages.forbidden
handler404 = pages.not_found
handler500 = pages.server_error
