from importlib import import_module

from django.apps import AppConfig


class WritesConfig(AppConfig):
    name = "apps.writes"

    def ready(self) -> None:
        from apps.agents.kind import REDEFINED
        from apps.inbox.kinds import register
        from apps.writes.approvals import KIND, reseat_parked

        register(KIND)
        REDEFINED.append(reseat_parked)
        import_module("apps.writes.tools")
