"""The Django admin, for plain configuration. It lists and shows models; only services change them."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from apps.core.pages import Secret, ServiceForm, principal_of, show_once
from apps.core.principal import Principal

Shown = TypeVar("Shown", bound=Model)


class Site(admin.AdminSite):
    index_title = "Settings"

    def has_permission(self, request: HttpRequest) -> bool:
        # Returning False would send someone who is signed in to the sign-in page.
        principal_of(request).require_admin("open the settings")
        return True


site = Site()
site.disable_action("delete_selected")


class ReadOnlyAdmin(admin.ModelAdmin[Shown]):
    # Under the list's heading: what these are, and how one comes to be.
    about = ""
    sortable_by = ()
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Shown | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Shown | None = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # A filter in the address could spell out a hidden column, such as a password's hash, a letter at a time.
        return False

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(request, {"title": capfirst(self.opts.verbose_name_plural), "about": self.about})


class ServiceAdmin(ReadOnlyAdmin[Shown]):
    """Replaces the admin's own add and change views.

    Those save a model, which would leave no evidence, and do so inside a transaction, which must not span a call to
    a warehouse.
    """

    service_form: type[ServiceForm]

    def initial(self, thing: Shown) -> dict[str, Any]:
        return {"name": str(thing)}

    @abstractmethod
    def perform(self, principal: Principal, given: dict[str, Any], *, adding: bool) -> Secret | str:
        """Calls the service. Returns what to show once, or else a line that says what was done."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Shown | None = None) -> bool:
        return True

    def changeform_view(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: dict[str, Any] | None = None,
    ) -> HttpResponse:
        thing = self._to_change(request, object_id) if object_id else None
        form = self.service_form(request.POST or None, initial=self.initial(thing) if thing else None)
        if thing:
            # Services find a thing by its name, and evidence refers to it so.
            form.fields["name"].disabled = True
        principal = principal_of(request)
        done = form.submit(lambda given: self.finish(request, self.perform(principal, given, adding=not thing)))
        context = {"form": form, "opts": self.opts, "title": str(thing or f"Add {self.opts.verbose_name}")}
        return done or render(request, "admin/service_form.html", context)

    def finish(self, request: HttpRequest, result: Secret | str) -> HttpResponse:
        listing = reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")
        if isinstance(result, Secret):
            return show_once(request, result, listing)
        messages.success(request, result)
        return redirect(listing)

    def _to_change(self, request: HttpRequest, object_id: str) -> Shown:
        if not self.has_change_permission(request):
            raise PermissionDenied
        # SQLite cannot be asked for an id beyond 64 bits.
        with suppress(OverflowError):
            if thing := self.get_object(request, unquote(object_id)):
                return thing
        raise Http404


def time_column(field: str, heading: str) -> Callable[[Model], str]:
    """Writes a time as the other pages do."""

    @admin.display(description=f"{heading}, UTC")
    def column(thing: Model) -> str:
        moment = getattr(thing, field)
        return f"{moment:%-d %b %Y, %H:%M}" if moment else "Never"

    return column


def preformatted(text: str) -> str:
    return format_html('<pre tabindex="0">{}</pre>', text)
