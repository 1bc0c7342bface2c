from typing import Any

from django import forms
from django.contrib import admin

from apps.core.admin import ServiceAdmin, site
from apps.core.inputs import parse
from apps.core.pages import ServiceForm
from apps.core.principal import Principal
from apps.llm.models import LanguageModel
from apps.llm.services import ModelDefinition, save_model


class LanguageModelForm(ServiceForm):
    name = forms.CharField(help_text="What definitions and commands call it, such as `main`.")
    model = forms.CharField(help_text="What its server calls it, such as `claude-haiku-4-5`.")
    key_env = forms.CharField(
        label="Key variable",
        required=False,
        help_text="The environment variable that holds the key. For Anthropic, `ANTHROPIC_API_KEY` if blank.",
    )
    base_url = forms.CharField(
        label="Base URL", required=False, help_text="Blank for Anthropic, or any server with its Messages API."
    )
    judge = forms.BooleanField(required=False, initial=True, help_text="It may be sent masked answers to rule on.")


@admin.register(LanguageModel, site=site)
class LanguageModelAdmin(ServiceAdmin[LanguageModel]):
    about = "The language models that Assay may call. Their keys stay in the environment, and are never stored."
    service_form = LanguageModelForm
    list_display = ("name", "model", "key_env", "base_url", "judge")
    ordering = ("name",)

    def initial(self, thing: LanguageModel) -> dict[str, Any]:
        return {field: getattr(thing, field) for field in LanguageModelForm.base_fields}

    def perform(self, principal: Principal, given: dict[str, Any], *, adding: bool) -> str:
        filled = {field: value for field, value in given.items() if value != ""}
        save_model(principal, parse(ModelDefinition, {"kind": "model", **filled}))
        return f"Saved the model {given['name']}."
