from django.contrib import admin

from apps.actions.models import Action
from apps.actions.selectors import proof_of
from apps.core.admin import site
from apps.trust.admin import SignableAdmin


@admin.register(Action, site=site)
class ActionAdmin(SignableAdmin[Action]):
    about = "Define one with `assay apply`. An agent changes data only through a signed action that is granted to it."
    list_display = (*SignableAdmin.list_display, "proof")

    def proof(self, action: Action) -> str | None:
        return proof_of(action)
