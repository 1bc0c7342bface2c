"""The joins and aggregates that recur in the statements a warehouse has run."""

from collections.abc import Sequence

from apps.ontology.definition import Proposal
from apps.ontology.facts import Facts
from apps.ontology.producers.query_log.files import logged_statements
from apps.ontology.producers.query_log.findings import Findings
from apps.ontology.producers.query_log.live import live_statements
from apps.ontology.producers.query_log.workload import Workload
from apps.warehouse.client import Warehouse


def from_log(files: Sequence[tuple[str, bytes]], facts: Facts) -> Proposal:
    """`files` holds the name and content of server logs, exports of pg_stat_statements or files of SQL."""
    return Findings(Workload(logged_statements(files)), facts).proposal()


def from_pg_stat_statements(warehouse: Warehouse, facts: Facts) -> Proposal:
    return Findings(Workload(live_statements(warehouse)), facts).proposal()
