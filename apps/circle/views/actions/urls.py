from django.urls import path

from apps.circle.views.actions import editor, granting, pages, trying
from apps.circle.views.gated.signing import validate

urlpatterns = [
    path("actions", pages.action_list, name="actions"),
    # No action's name begins with an underscore.
    path("actions/_new", editor.new, name="new_action"),
    path("actions/<name>", pages.overview, name="action"),
    path("actions/<name>/edit", editor.edit, name="edit_action"),
    path("actions/<name>/access", pages.access, name="action_access"),
    path("actions/<name>/validate", validate, {"kind": "action"}, name="validate_action"),
    path("actions/<name>/sign", pages.sign, name="sign_action"),
    path("actions/<name>/agents", granting.agents, name="action_agents"),
    path("actions/<name>/grant", granting.grant, name="grant_action"),
    path("actions/<name>/withdraw", granting.withdraw, name="withdraw_action"),
    path("actions/<name>/dry-run", trying.dry_run, name="try_action"),
    path("actions/<name>/history", pages.history, name="action_history"),
]
