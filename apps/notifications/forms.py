from typing import Any

from django import forms

from apps.core.pages import ServiceForm
from apps.notifications.destinations import ItemClass, hosted_agents
from apps.notifications.models import Format

_FORMATS: dict[Format, str] = {"json": "Signed JSON", "slack": "Slack message"}
_CLASSES: dict[ItemClass, str] = {
    "approval": "Approvals: when one is asked for, and when it ends",
    "incident": "Incidents",
    "retained": "Retained originals",
}


def _agents() -> list[tuple[str, str]]:
    return [("", "None"), *((name, name) for name in hosted_agents())]


class DestinationForm(ServiceForm):
    name = forms.CharField(help_text="The evidence records it. The name, format and agent cannot be changed.")
    url = forms.CharField(
        label="URL",
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
        help_text="It starts with `https://`. It is kept encrypted, and never shown again.",
    )
    format = forms.ChoiceField(choices=list(_FORMATS.items()))
    classes = forms.MultipleChoiceField(
        label="Inbox items", required=False, choices=list(_CLASSES.items()), widget=forms.CheckboxSelectMultiple
    )
    agent = forms.ChoiceField(
        label="Or the host of an agent",
        required=False,
        choices=_agents,
        help_text="It then takes the outcome of each of that agent's writes, and no inbox items.",
    )
    active = forms.BooleanField(required=False, initial=True, help_text="Nothing is sent to one that is not active.")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.initial:
            self.fields["format"].disabled = self.fields["agent"].disabled = True
            self.fields["url"].required, self.fields["url"].help_text = False, "Leave it blank to keep the one it has."
