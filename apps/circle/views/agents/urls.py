from django.urls import path

from apps.circle.views.agents import pages

urlpatterns = [
    path("agents", pages.agent_list, name="agents"),
    path("agents/<name>", pages.agent_page, name="agent"),
    path("agents/<name>/gates", pages.save_gates, name="agent_gates"),
    path("agents/<name>/playground", pages.playground, name="playground"),
]
