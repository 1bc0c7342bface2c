from typing import Any

from django import forms

from apps.accounts.models import Team, User
from apps.core.pages import ServiceForm
from apps.core.principal import Role

_ROLES: dict[Role, str] = {
    "admin": "Admin: connects databases, signs, and manages people",
    "owner": "Owner: defines and grants what they own, and sees their agents' turns",
    "approver": "Approver: decides what is parked for approval",
    "auditor": "Auditor: sees every turn, and changes nothing",
}


def _password(autocomplete: str, **options: Any) -> forms.CharField:
    return forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": autocomplete}), **options)


class SignInForm(ServiceForm):
    name = forms.CharField(
        max_length=64,
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "autofocus": True}),
    )
    password = _password("current-password")


class PasswordForm(ServiceForm):
    password = _password("new-password", label="New password", help_text="12 characters or more.")
    again = _password("new-password", label="The same again")

    def clean_again(self) -> str:
        again: str = self.cleaned_data["again"]
        if again != self.cleaned_data.get("password"):
            raise forms.ValidationError("The two passwords differ. Type them again.")
        return again


class PersonForm(ServiceForm):
    name = forms.CharField(help_text="They sign in with it, and the evidence records it. It cannot be changed.")
    email = forms.EmailField(
        required=False, help_text="Notifications go here. They cannot approve what was asked for under this address."
    )
    roles = forms.MultipleChoiceField(choices=list(_ROLES.items()), widget=forms.CheckboxSelectMultiple)
    active = forms.BooleanField(required=False, initial=True, help_text="An inactive person's keys and sessions stop.")


class TeamForm(ServiceForm):
    name = forms.CharField(help_text="A definition names it as `owner`. It cannot be changed.")
    members = forms.ModelMultipleChoiceField(
        User.objects.order_by("name"), required=False, widget=forms.CheckboxSelectMultiple
    )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        # The service would take this as a change, and replace that team's members.
        if not self.initial and Team.objects.filter(name=name).exists():
            raise forms.ValidationError(f"A team is already named {name}. Open it to change its members.")
        return name
