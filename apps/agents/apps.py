from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "apps.agents"

    def ready(self) -> None:
        from apps.agents.kind import AgentKind
        from apps.trust.kinds import register

        register(AgentKind())
