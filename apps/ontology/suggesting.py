"""Has a model suggest facts, as a job."""

from dataclasses import asdict

from pydantic import Field

from apps.core.inputs import Name, Text
from apps.core.principal import Principal
from apps.core.refusal import at
from apps.evidence.verifier import Json
from apps.jobs.registry import Progress, job
from apps.jobs.selectors import JobState
from apps.jobs.services import start
from apps.llm.selectors import Model, model_named
from apps.ontology.facts import Facts
from apps.ontology.fitting import require_known
from apps.ontology.intake import take_in
from apps.ontology.models import Ontology
from apps.ontology.producers.suggestions import suggest
from apps.ontology.selectors import Which, find_managed, knowledge_at
from apps.warehouse.client import warehouse_at


class Suggesting(Which):
    model: Name
    entities: list[Text] = Field([], description="All of them, unless some are named.")


def start_suggesting(principal: Principal, given: Suggesting) -> JobState:
    ontology, _, _ = _checked(principal, given)
    return start(principal, suggestions, given, subject=ontology.subject)


@job
def suggestions(principal: Principal, given: Suggesting, progress: Progress) -> Json:
    ontology, facts, model = _checked(principal, given)
    proposal = suggest(model, facts, warehouse_at(ontology.connection.wrapped_url), progress, given.entities or None)
    return asdict(take_in(principal, given.name, "model", proposal))


def _checked(principal: Principal, given: Suggesting) -> tuple[Ontology, Facts, Model]:
    """Once when the job is asked for, and again when it runs."""
    ontology = find_managed(principal, given.name)
    facts = knowledge_at(ontology.name, ontology.revision).facts
    with at("model"):
        model = model_named(given.model)
    with at("entities"):
        require_known("entity", given.entities, facts.entities)
    return ontology, facts, model
