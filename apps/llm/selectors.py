from dataclasses import dataclass

from apps.core.refusal import unknown
from apps.llm.models import LanguageModel

PANEL_SIZE = 3


@dataclass(frozen=True)
class Model:
    name: str
    # What its server calls it.
    model: str
    # None for a server that takes no key, and for Anthropic's own address.
    key_env: str | None
    base_url: str | None
    # Whether it may sit on the judge panel.
    judge: bool = True


def configured_models() -> list[Model]:
    stored = LanguageModel.objects.order_by("name")
    return [Model(each.name, each.model, each.key_env or None, each.base_url or None, each.judge) for each in stored]


def judges() -> list[Model]:
    return [each for each in configured_models() if each.judge][:PANEL_SIZE]


def model_named(name: str) -> Model:
    models = {each.name: each for each in configured_models()}
    if name not in models:
        raise unknown("model", name, models)
    return models[name]
