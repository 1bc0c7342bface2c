from importlib import import_module

from django.apps import AppConfig


class WritesConfig(AppConfig):
    name = "apps.writes"

    def ready(self) -> None:
        from apps.agents.kind import REDEFINED
        from apps.evidence.audit import AUDITORS
        from apps.inbox.kinds import register
        from apps.turns.export import SEQUELS
        from apps.writes.approvals import KIND, reseat_parked
        from apps.writes.audit import IN_TURNS, SIGNED_ALONE
        from apps.writes.export import records_after

        register(KIND)
        REDEFINED.append(reseat_parked)
        AUDITORS.extend([IN_TURNS, SIGNED_ALONE])
        SEQUELS.append(records_after)
        import_module("apps.writes.tools")
