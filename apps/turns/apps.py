from importlib import import_module

from django.apps import AppConfig


class TurnsConfig(AppConfig):
    name = "apps.turns"

    def ready(self) -> None:
        from apps.evidence.audit import AUDITORS
        from apps.inbox.kinds import register
        from apps.turns.audit import SEALS
        from apps.turns.lanes import SURFACE_BREACH
        from apps.turns.retained import WITHHELD_ANSWER

        AUDITORS.append(SEALS)
        register(SURFACE_BREACH)
        register(WITHHELD_ANSWER)
        for module in ("reading", "describing", "selecting", "answering"):
            import_module(f"apps.turns.tools.{module}")
