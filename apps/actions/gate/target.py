"""An action beside its table, as the connection that it writes through finds it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from apps.actions.changes import RowChange
from apps.actions.content import Breach, Content, Proven
from apps.actions.contract import Contract
from apps.actions.hazards import identity
from apps.actions.statements import widest_rows
from apps.warehouse.client import Warehouse
from apps.warehouse.rights import Workings

MAX_NAMED = 10


@dataclass(frozen=True)
class Target:
    contract: Contract
    workings: Workings

    @classmethod
    def of(cls, content: Content, warehouse: Warehouse) -> "Target":
        contract = Contract(content)
        entity, manifest = contract.target, content.manifest
        if not (workings := warehouse.engine.workings(warehouse.fetch, entity.namespace, entity.table, manifest.role)):
            why = (
                f"the connection {manifest.connection} finds no table {entity.namespace}.{entity.table}. Name a "
                f"connection to the ontology's database, or run `assay ontology refresh {manifest.ontology}`"
            )
            raise Breach("A1", why, "connection")
        # A trigger may fill in anything.
        is_filled = any(verb == "insert" for _, verb in workings.triggers)
        proven = Proven(
            database=identity(contract, warehouse.fetch),
            computed=sorted(workings.computed),
            numbered=sorted(workings.numbered),
            needed=[] if is_filled else sorted((workings.not_null | {*contract.key}) - workings.defaulted),
            lengths={name: each for name, each in workings.lengths.items() if name in contract.visible},
            ranges={name: each for name, each in workings.ranges.items() if name in contract.visible},
        )
        return cls(Contract(content, proven), workings)

    def rows(self, *, backwards: bool) -> list[RowChange]:
        """The widest that can be written. Only an undo gives a key that the warehouse numbers itself."""
        rows = widest_rows(self.contract, backwards=backwards)
        for row in (row for row in rows if row.verb == "insert" and not backwards):
            row.key = {name: None for name in row.key if name not in self.workings.numbered}
        return rows

    @property
    def verbs(self) -> set[str]:
        """Those of the action and of its undo."""
        return {row.verb for backwards in (False, True) for row in self.rows(backwards=backwards)}


def listed(names: Iterable[str]) -> str:
    each = iter(names)
    named, more = ", ".join(islice(each, MAX_NAMED)), sum(1 for _ in each)
    return f"{named} and {more:,} more" if more else named
