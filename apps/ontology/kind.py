"""The ontology as a signable kind."""

from collections.abc import Callable

from apps.core.principal import Principal
from apps.core.refusal import Refusal, nearest
from apps.evidence.verifier import Json
from apps.ontology.definition import OntologyDefinition
from apps.ontology.models import Ontology
from apps.ontology.selectors import knowledge_at
from apps.ontology.services import save_ontology
from apps.trust.kinds import Kind
from apps.trust.report import Objection, Report
from apps.trust.selectors import visible


class OntologyKind(Kind[Ontology, OntologyDefinition]):
    model = Ontology
    definition = OntologyDefinition
    rank = 0

    def define(self, principal: Principal, thing: Ontology, definition: OntologyDefinition) -> None:
        if not thing.pk:
            near = nearest(thing.name, (each.name for each in visible(principal, Ontology)))
            instead = f", or use {' or '.join(near)}" if near else ""
            message = (
                f"No database is connected as {thing.name}. Run `assay connect {thing.name} --url-env VAR`{instead}."
            )
            raise Refusal("unknown_name", message, suggestions=near, path=("name",))
        save_ontology(thing)

    def content(self, thing: Ontology) -> Json:
        return knowledge_at(thing.name, thing.revision).facts.content()

    def validator(self, thing: Ontology) -> Callable[[], Report]:
        # Loading the facts checks that each maps to the catalogue, that joins have ends, and that metrics parse.
        entities = knowledge_at(thing.name, thing.revision).facts.entities
        keyless = sorted(name for name, entity in entities.items() if not entity.key)
        caveats = [Objection("caveat", "keys", f"no key is known for {', '.join(keyless)}.")] if keyless else []
        return lambda: Report("structural", ["catalogue", "keys", "joins", "metrics"], caveats)
