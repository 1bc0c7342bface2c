from dataclasses import dataclass

from apps.core.api import Endpoints, Nothing
from apps.core.principal import Principal
from apps.llm.selectors import Model, configured_models

endpoints = Endpoints()


@dataclass(frozen=True)
class Models:
    models: list[Model]


@endpoints.add("GET", "models")
def list_models(principal: Principal, _: Nothing) -> Models:
    """Every configured model. A key is never shown, only the name of its variable."""
    principal.require_admin("list models")
    return Models(configured_models())
