from django.apps import AppConfig


class ActionsConfig(AppConfig):
    name = "apps.actions"

    def ready(self) -> None:
        from apps.actions.kind import ActionKind
        from apps.trust.kinds import register

        register(ActionKind())
