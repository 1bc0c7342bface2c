from importlib import import_module

from django.apps import AppConfig


class OntologyConfig(AppConfig):
    name = "apps.ontology"

    def ready(self) -> None:
        from apps.ontology.kind import OntologyKind
        from apps.trust.kinds import register

        register(OntologyKind())
        import_module("apps.ontology.suggesting")
