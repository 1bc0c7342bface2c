"""Imports facts from dbt, Ossie or a query log."""

from collections.abc import Callable, Sequence
from typing import Literal

from django.db import transaction
from pydantic import Field

from apps.core.principal import Principal
from apps.core.refusal import Refusal
from apps.ontology.authoring import set_layer
from apps.ontology.definition import Proposal
from apps.ontology.facts import Facts
from apps.ontology.intake import Imported, take_in
from apps.ontology.ossie import from_ossie
from apps.ontology.producers.dbt import from_dbt
from apps.ontology.producers.query_log import from_log, from_pg_stat_statements
from apps.ontology.selectors import Which, find_managed, knowledge_at, knowledge_of
from apps.warehouse.client import warehouse_at

# Each file's name and content.
Files = Sequence[tuple[str, bytes]]
FileSource = Literal["dbt", "ossie", "query_log"]

_READERS: dict[FileSource, Callable[[Files, Facts], Proposal]] = {
    "dbt": from_dbt,
    "ossie": from_ossie,
    "query_log": from_log,
}


class Importing(Which):
    source: FileSource = Field(description="Given no file, query_log reads the warehouse's pg_stat_statements.")
    replace: bool = Field(False, description="Whether to drop what this source stated before, and does not now.")
    dry_run: bool = False


def import_facts(principal: Principal, given: Importing, files: Files) -> Imported:
    ontology = find_managed(principal, given.name)
    if given.replace:
        # Otherwise a source would pass over what it stated before, as already known, and that would be dropped.
        set_layer(ontology, given.source, {})
    facts = (knowledge_of(ontology) if given.replace else knowledge_at(ontology.name, ontology.revision)).facts
    if files:
        proposal = _READERS[given.source](files, facts)
    elif given.source == "query_log":
        proposal = from_pg_stat_statements(warehouse_at(ontology.connection.wrapped_url), facts)
    else:
        raise Refusal("invalid_input", f"An import from {given.source} needs at least one file.", path=("files",))
    with transaction.atomic():
        done = take_in(principal, given.name, given.source, proposal, replace=given.replace)
        transaction.set_rollback(given.dry_run)
    return done
