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
from apps.llm.selectors import model_named
from apps.ontology.fitting import require_known
from apps.ontology.imports import managed, take_in
from apps.ontology.producers.suggestions import suggest
from apps.ontology.selectors import Which
from apps.warehouse.client import warehouse_at


class Suggesting(Which):
    model: Name
    entities: list[Text] = Field([], description="All of them, unless some are named.")


def start_suggesting(principal: Principal, given: Suggesting) -> JobState:
    ontology, facts = managed(principal, given.name)
    with at("model"):
        model_named(given.model)
    with at("entities"):
        require_known("entity", given.entities, facts.entities)
    return start(principal, suggestions, given, subject=ontology.subject)


@job
def suggestions(principal: Principal, given: Suggesting, progress: Progress) -> Json:
    ontology, facts = managed(principal, given.name)
    require_known("entity", given.entities, facts.entities)
    warehouse = warehouse_at(ontology.connection.wrapped_url)
    proposal = suggest(model_named(given.model), facts, warehouse, progress, given.entities or None)
    return asdict(take_in(principal, given.name, "model", proposal))
