"""The SQL of an action. Names come from its contract and are quoted; every value is a parameter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from apps.actions.changes import Image, RowChange, Write
from apps.actions.columns import Cell, bound
from apps.actions.conditions import Condition, Side
from apps.actions.contract import Contract


class Sql(NamedTuple):
    text: str
    parameters: list[object]


def finding(contract: Contract, selection: Mapping[str, Sequence[object]], after: Image, limit: int) -> Sql:
    """The rows that an agent's key picks. A row ends with its conditions."""
    terms, dialect = _Terms(contract), contract.dialect
    read = terms.row_and_conditions(after, backwards=False)
    tests = (
        f"{dialect.comparable(dialect.quote(name), contract.columns[name].shape)} "
        f"IN ({', '.join(terms.bind(dialect.parameter(value)) for value in values)})"
        for name, values in selection.items()
    )
    order = terms.names(contract.key)
    return terms.sql(f"SELECT {read} FROM {contract.table} WHERE {' AND '.join(tests)} ORDER BY {order} LIMIT {limit}")


def looking(contract: Contract, row: RowChange, *, backwards: bool = False, locking: bool = False) -> Sql:
    """One row as it is now, ending with its conditions."""
    terms = _Terms(contract)
    read = terms.row_and_conditions(row.after or {}, backwards)
    lock = contract.dialect.locking if locking else ""
    return terms.sql(f"SELECT {read} FROM {contract.table} WHERE {terms.equal(row.key, ' AND ')}{lock}")


def judging(contract: Contract, conditions: Sequence[Condition], image: Image) -> Sql:
    """The conditions, of a row that is not there yet."""
    terms = _Terms(contract)
    verdicts = (each.sql(lambda _, name: terms.typed(name, image[name])) for each in conditions)
    return terms.sql(f"SELECT {', '.join(verdicts)}")


def spelling(contract: Contract, image: Image) -> Sql:
    """The values, as their columns would hold them."""
    terms = _Terms(contract)
    return terms.sql(f"SELECT {', '.join(terms.typed(name, cell) for name, cell in image.items())}")


def writing(contract: Contract, row: RowChange, *, backwards: bool) -> Sql:
    """It gives back the row that it wrote. A delete also gives its conditions, as it could not lock the row first."""
    terms, dialect, table = _Terms(contract), contract.dialect, contract.table
    if row.after is None:
        head, read = f"DELETE FROM {table} WHERE {terms.equal(row.key, ' AND ')}", terms.row_and_conditions({}, False)
    elif row.before is None:
        given = {name: cell for name, cell in (row.key | row.after).items() if name not in contract.computed}
        values = ", ".join(map(terms.cell, given.values()))
        own = dialect.own_keys if backwards else ""
        head = f"INSERT{dialect.on_conflict} INTO {table} ({terms.names(given)}){own} VALUES ({values})"
        read = terms.names(contract.columns)
    else:
        changes, where = terms.equal(row.after, ", "), terms.equal(row.key, " AND ")
        head, read = f"UPDATE{dialect.on_conflict} {table} SET {changes} WHERE {where}", terms.names(contract.columns)
    return terms.sql(f"{head} RETURNING {read}")


def statements_in(contract: Contract, write: Write) -> list[str]:
    """Each once, without its values."""
    shapes = {(row.verb, *row.key, *(row.after or ())): row for row in write.rows}
    return [writing(contract, row, backwards=write.reversed).text for row in shapes.values()]


def widest_rows(contract: Contract, *, backwards: bool) -> list[RowChange]:
    """A row of each kind that the action, or its undo, can write, with every attribute that it may and no values."""
    manifest = contract.manifest
    key, written = dict.fromkeys(contract.key), dict.fromkeys(manifest.attributes)
    restored = dict.fromkeys(name for name in contract.columns if name not in key)
    update = RowChange(key=key, before={}, after=written)
    insert = RowChange(key=key, before=None, after=restored if backwards else written)
    delete = RowChange(key=key, before={}, after=None)
    forward = {"insert": [insert], "update": [update], "upsert": [update, insert], "delete": [delete]}
    further = [insert if manifest.operation == "delete" else delete] if manifest.undo else []
    back = {"insert": further, "update": [update], "upsert": [update, *further], "delete": further}
    return (back if backwards else forward)[manifest.operation]


class _Terms:
    def __init__(self, contract: Contract) -> None:
        self.contract, self.dialect = contract, contract.dialect
        self.parameters: list[object] = []

    def sql(self, text: str) -> Sql:
        return Sql(text, self.parameters)

    def bind(self, value: object) -> str:
        self.parameters.append(value)
        return self.dialect.placeholder(len(self.parameters))

    def cell(self, cell: Cell) -> str:
        return self.bind(bound(cell, self.dialect))

    def typed(self, name: str, cell: Cell) -> str:
        return self.dialect.as_column(self.cell(cell), self.contract.table, self.dialect.quote(name))

    def names(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.dialect.quote, names))

    def equal(self, image: Image, joint: str) -> str:
        return joint.join(f"{self.dialect.quote(name)} = {self.cell(cell)}" for name, cell in image.items())

    def row_and_conditions(self, after: Image, backwards: bool) -> str:
        """An undo passes if the write that it takes back would be allowed today, so there the two sides swap."""

        def column(side: Side, name: str) -> str:
            is_given = name in after and (side == "new") != backwards
            return self.typed(name, after[name]) if is_given else self.dialect.quote(name)

        return ", ".join([self.contract.row, *(each.sql(column) for each in self.contract.conditions)])
