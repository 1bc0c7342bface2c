from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from apps.accounts import services
from apps.accounts.forms import PersonForm, TeamForm
from apps.accounts.models import Team, User
from apps.core.admin import ServiceAdmin, site, time_column
from apps.core.inputs import parse
from apps.core.pages import Secret, principal_of
from apps.core.principal import Principal


@admin.register(User, site=site)
class PersonAdmin(ServiceAdmin[User]):
    about = "Everyone who can sign in. A person who leaves is made inactive, so that the evidence keeps their name."
    service_form = PersonForm
    list_display = ("name", "email", "role_names", "status", time_column("last_login", "last sign-in"))
    search_fields = ("name", "email")
    ordering = ("name",)
    actions = ("make_link",)

    @admin.display(description="roles")
    def role_names(self, user: User) -> str:
        return ", ".join(user.roles)

    def status(self, user: User) -> str:
        return "Active" if user.is_active else "Inactive"

    def initial(self, thing: User) -> dict[str, Any]:
        return {"name": thing.name, "email": thing.email, "roles": thing.roles, "active": thing.is_active}

    def perform(self, principal: Principal, given: dict[str, Any], *, adding: bool) -> Secret | str:
        person = parse(services.Person, given)
        if adding:
            return _link(principal, services.add_user(principal, person))
        return f"Saved {services.change_user(principal, person)}."

    @admin.action(description="Make a new sign-in link")
    def make_link(self, request: HttpRequest, people: QuerySet[User]) -> HttpResponse | None:
        if len(people) != 1 or not people[0].is_active:
            messages.error(request, "A link is for one active person. Select just one.")
            return None
        return self.finish(request, _link(principal_of(request), people[0]))


@admin.register(Team, site=site)
class TeamAdmin(ServiceAdmin[Team]):
    about = "A team can own products and agents. Each member with the owner role then acts for it."
    service_form = TeamForm
    list_display = ("name", "member_names")
    ordering = ("name",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        return super().get_queryset(request).prefetch_related("members")

    @admin.display(description="members")
    def member_names(self, team: Team) -> str:
        return ", ".join(sorted(member.name for member in team.members.all()))

    def initial(self, thing: Team) -> dict[str, Any]:
        return {"name": thing.name, "members": list(thing.members.all())}

    def perform(self, principal: Principal, given: dict[str, Any], *, adding: bool) -> str:
        team = parse(services.TeamMembers, {**given, "members": [member.name for member in given["members"]]})
        return f"Saved {services.set_team(principal, team)}."


def _link(principal: Principal, user: User) -> Secret:
    hours = services.LINK_LIFETIME.total_seconds() / 3600
    advice = f"Send it to {user} privately. It works once, within {hours:g} hours, and replaces any earlier link."
    return Secret(f"Sign-in link for {user}", services.make_sign_in_link(principal, user.name), advice)
