"""What a dbt project's artifacts say about the ontology's tables."""

from collections.abc import Sequence

from apps.ontology.definition import Proposal
from apps.ontology.facts import Facts
from apps.ontology.producers.dbt.artifacts import read_artifacts
from apps.ontology.producers.dbt.constraints import carry_constraints
from apps.ontology.producers.dbt.draft import Draft
from apps.ontology.producers.dbt.metrics import carry_metrics
from apps.ontology.producers.dbt.semantics import Semantics
from apps.ontology.producers.dbt.tables import Tables
from apps.ontology.producers.dbt.wording import carry_wording


def from_dbt(files: Sequence[tuple[str, bytes]], facts: Facts) -> Proposal:
    """`files` holds the name and content of a manifest.json and, optionally, of a catalog.json."""
    manifest, catalog = read_artifacts(files)
    draft = Draft(facts)
    tables = Tables(manifest, catalog, draft)
    carry_wording(tables, catalog, draft)
    carry_constraints(manifest, tables, draft)
    carry_metrics(manifest, Semantics(manifest, tables, draft), draft)
    for versions in manifest.disabled.values():
        for node in versions:
            draft.skip(node.title, "it is disabled")
    return draft.proposal()
