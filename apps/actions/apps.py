from django.apps import AppConfig


class ActionsConfig(AppConfig):
    name = "apps.actions"

    def ready(self) -> None:
        from apps.actions.drift import ACTION_DRIFT
        from apps.actions.kind import ActionKind
        from apps.inbox import kinds as inbox
        from apps.trust.kinds import register

        register(ActionKind())
        inbox.register(ACTION_DRIFT)
