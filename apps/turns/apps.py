from importlib import import_module

from django.apps import AppConfig


class TurnsConfig(AppConfig):
    name = "apps.turns"

    def ready(self) -> None:
        from apps.evidence.audit import AUDITORS
        from apps.turns.audit import SEALS

        AUDITORS["turn"] = SEALS
        for module in ("reading", "answering"):
            import_module(f"apps.turns.tools.{module}")
