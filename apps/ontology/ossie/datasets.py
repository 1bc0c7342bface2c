"""Finds the entity behind each dataset of a model, and the columns behind each field."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from sqlglot import exp

from apps.core.refusal import Refusal, shown
from apps.ontology.facts import Entity
from apps.ontology.ossie.document import Calculated, Dataset, Model
from apps.ontology.ossie.draft import Draft, Names, because
from apps.ontology.ossie.standard import foreign, put, require_room, standardise

Result = TypeVar("Result")

# Ossie's dialects that are SQL, in order of preference, each with sqlglot's name for it.
_DIALECTS = {"ANSI_SQL": "", "OSSIE_SQL_2026": ""} | {
    name.upper(): name for name in ("snowflake", "databricks", "bigquery")
}
_WHOLE_TABLE = re.compile(r"select\s+\*\s+from\s+([^\s;(),]+)\s*;?", re.IGNORECASE)
_QUERY = re.compile(r"[\s(]*(select|with)\s", re.IGNORECASE)
_NAME = re.compile(r'"((?:[^"]|"")+)"|\[([^][]+)]|([^.`"[\s][^.`"[]*)')


def in_any_dialect(part: Calculated, read: Callable[[str, str], Result]) -> Result:
    """Reads the first of its variants that can be read."""
    variants = {each.dialect.upper(): each.expression for each in part.expression}
    refusals = []
    for name, dialect in _DIALECTS.items():
        if name in variants:
            try:
                return read(variants[name], dialect)
            except Refusal as refusal:
                refusals.append(refusal)
    raise refusals[0] if refusals else because(f"it is written only in {shown(', '.join(variants))}, which is not read")


def _source_parts(source: str) -> list[str]:
    if whole := _WHOLE_TABLE.fullmatch(source.strip()):
        source = whole[1]
    if _QUERY.match(source):
        raise because("its source is a query. Make that a view in the warehouse, and name the view")
    # BigQuery puts one pair of backticks round a whole path.
    return [double.replace('""', '"') or square or bare.strip() for double, square, bare in _NAME.findall(source)]


class Bound:
    """A dataset, and its entity if the warehouse has one."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.name = dataset, dataset.name
        self.fields = Names({field.name: field for field in reversed(dataset.fields)})
        self.found: tuple[str, Entity] | None = None
        # Of several datasets on one table, the one that stands for the table. The rest stand for roles of it.
        self.main = self
        self._trees: dict[str, exp.Expr | Refusal] = {}

    @property
    def entity(self) -> str:
        if not self.found:
            raise because(f"it needs the dataset {shown(self.name)}, which is not carried")
        return self.found[0]

    @cached_property
    def columns(self) -> Names[str]:
        return Names({name: name for name in (self.found[1].attributes if self.found else ())})

    def has(self, name: str) -> bool:
        return bool(self.fields.find(name) or self.columns.find(name))

    def value(self, name: str) -> exp.Expr:
        """A field, or else a column, as an expression over columns. Each has its `dataset` and `shape` in `meta`."""
        if not (field := self.fields.find(name)):
            return self._column(name)
        if field.name not in self._trees:
            self._trees[field.name] = because(f"the field {shown(field.name)} is defined by itself")
            try:
                self._trees[field.name] = in_any_dialect(field, lambda *sql: self._field(field.name, *sql))
            except Refusal as refusal:
                self._trees[field.name] = refusal
        if isinstance(tree := self._trees[field.name], Refusal):
            raise tree.with_traceback(None)
        return tree.copy()

    def column(self, name: str) -> str:
        """The column that a key or a relationship names, by its own name or a field's."""
        name = name if self.has(name) else name.strip('"`')
        value, same = self.value(name), self.columns.find(name)
        if not isinstance(value, exp.Column):
            raise because(f"{shown(name)} is computed, and only a column will do. Make it one in a warehouse view")
        if same not in (None, value.name):
            raise because(f"{shown(name)} names both a column and a field on another column")
        return value.name

    def _field(self, name: str, text: str, dialect: str) -> exp.Expr:
        # Some tools write a column's name unquoted, whatever it holds.
        if text in self.columns and not text.isdigit():
            return self._column(text)
        tree = foreign(text, dialect)
        own = {"", "source", self.name.casefold(), self.found[1].table.casefold() if self.found else ""}
        for column in list(tree.find_all(exp.Column)):
            if column.table.casefold() not in own:
                raise because(f"the field {shown(name)} reads another dataset, {shown(column.table)}")
            stored = self.columns.find(column.name) or column.name.casefold() == name.casefold()
            put(column, self._column(column.name) if stored else self.value(column.name))
            require_room(tree)
        standardise(tree, dialect)
        return tree.unnest()

    def _column(self, name: str) -> exp.Column:
        entity = self.entity
        if not self.found or not (spelled := self.columns.find(name)):
            raise because(f"{entity} has no column {shown(name)}")
        column = exp.column(spelled, quoted=True)
        column.meta.update(dataset=self.name, shape=self.found[1].attributes[spelled].shape)
        return column


def bind(model: Model, draft: Draft) -> Names[Bound]:
    tables: dict[str, list[tuple[str, Entity]]] = {}
    for name, entity in draft.facts.entities.items():
        tables.setdefault(entity.table.casefold(), []).append((name, entity))
    datasets: dict[str, Bound] = {}
    sharing: dict[str, list[Bound]] = {}
    for dataset in model.datasets:
        with draft.trying(f"Dataset {shown(dataset.name)}"):
            if datasets.setdefault(dataset.name, bound := Bound(dataset)) is not bound:
                raise because("an earlier one has the same name")
            bound.found = _entity(dataset.source, tables)
            sharing.setdefault(bound.entity, []).append(bound)
    for name, rivals in sharing.items():
        _settle(rivals, draft.facts.entities[name], draft)
    return Names(datasets)


def _entity(source: str, tables: dict[str, list[tuple[str, Entity]]]) -> tuple[str, Entity]:
    namespace, table = ["", "", *_source_parts(source)][-2:]
    found = tables.get(table.casefold(), [])
    found = [each for each in found if each[1].namespace.casefold() == namespace.casefold()] or found
    if len({entity.namespace.casefold() for _, entity in found}) == 1:
        found = [each for each in found if each[1].table == table] or found
        found = [each for each in found if each[1].namespace == namespace] or found
    if len(found) > 1:
        raise because(f"its source {shown(source)} could be {' or '.join(name for name, _ in found[:10])}")
    if not found:
        raise because(f"the connection can read no table {shown(source)}")
    return found[0]


def _settle(rivals: list[Bound], entity: Entity, draft: Draft) -> None:
    """Datasets on one table are its roles, unless they name different schemas and only fell back on the same table."""
    schemas = {each: ["", *_source_parts(each.dataset.source)][-2].casefold() for each in rivals}
    schema, table = entity.namespace.casefold(), entity.table.casefold()
    main = max(rivals, key=lambda each: (schemas[each] == schema, each.name.casefold() == table))
    for bound in rivals:
        bound.main = main
        if schemas[bound] and schemas[main] not in ("", schemas[bound]):
            bound.found, source = None, shown(bound.dataset.source)
            draft.skip(f"Dataset {shown(bound.name)}", f"the connection can read no table {source}")
