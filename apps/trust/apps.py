from importlib import import_module

from django.apps import AppConfig


class TrustConfig(AppConfig):
    name = "apps.trust"

    def ready(self) -> None:
        from apps.evidence.audit import AUDITORS
        from apps.trust.audit import SIGNATURES

        AUDITORS.append(SIGNATURES)
        import_module("apps.trust.validation")
