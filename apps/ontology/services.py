"""Connects a warehouse and makes its ontology."""

from dataclasses import dataclass

from pydantic import Field

from apps.core.inputs import Input, Name, Text
from apps.core.principal import Principal
from apps.core.refusal import Refusal
from apps.core.store import new_id
from apps.evidence.services import record_change
from apps.ontology.models import Ontology
from apps.ontology.selectors import knowledge_at, knowledge_of
from apps.trust.services import changing_definitions, refresh_digests
from apps.warehouse.services import reach, save_connection


class NewConnection(Input):
    name: Name
    url: Text = Field(repr=False, description="postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///PATH")
    ontology: bool = Field(True, description="Whether to make an ontology of the same name from the catalogue.")


@dataclass(frozen=True)
class Connected:
    name: str
    engine: str
    entities: int
    joins: int
    # The signed things that the new catalogue has changed, each as "KIND NAME".
    changed: list[str]


def connect(principal: Principal, given: NewConnection) -> Connected:
    """Connecting again under the same name reads the catalogue afresh, and keeps the authored facts."""
    reached = reach(principal, given.url)
    engine = reached.catalogue.engine
    if given.ontology and not reached.catalogue.tables:
        message = "The login can read no table or view. Grant it USAGE on the schema and SELECT on the tables."
        raise Refusal("empty_catalogue", message, status=409)
    with changing_definitions():
        ontology = Ontology.objects.filter(name=given.name).first() or Ontology(name=given.name)
        if not given.ontology and ontology.pk and ontology.connection.engine != engine:
            message = (
                f"The ontology {given.name} was read from another engine. Connect with its ontology, to read it anew."
            )
            raise Refusal("engine_changed", message, status=409)
        ontology.connection = save_connection(principal, given.name, reached)
        if not given.ontology:
            return Connected(given.name, engine, 0, 0, [])
        ontology.catalogue = reached.catalogue.model_dump_json()
        try:
            save_ontology(ontology)
        except Refusal as refusal:
            message = (
                f"The ontology's {'.'.join(map(str, refusal.path))} no longer fits the catalogue. {refusal.message} "
                "Apply the ontology without that fact, connect again, then put it back corrected."
            )
            raise Refusal(refusal.code, message, status=409) from None
        changed = [str(thing) for thing in refresh_digests() if thing.signature_id and not thing.is_signed_as_it_stands]
        ontology.refresh_from_db(fields=["digest"])
        record_change(principal, "ontology.read", f"ontology:{given.name}", digest=ontology.digest)
        facts = knowledge_at(ontology.name, ontology.revision).facts
    return Connected(given.name, engine, len(facts.entities), len(facts.joins), changed)


def save_ontology(ontology: Ontology) -> None:
    """Refuses unless the authored facts fit the catalogue."""
    knowledge_of(ontology)
    ontology.revision = new_id()
    ontology.save()
