"""Settles what each column's name means, and refuses any use of one that is withheld.

Where it cannot be sure that a nearer source has the name, it looks further out, so doubt refuses.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from sqlglot import exp

from apps.core.refusal import Refusal
from apps.warehouse.gate import refusals
from apps.warehouse.gate.languages import Language
from apps.warehouse.gate.lexing import Lexeme
from apps.warehouse.gate.references import Level, References, Sight, Source
from apps.warehouse.gate.scope import Relation, Spelling


@dataclass(frozen=True)
class LiveTable:
    """A relation with the columns that the warehouse has for it now, which may not be the ontology's."""

    entity: str
    columns: frozenset[str]
    # By column, whether that is because it is sensitive. If not, it is because the ontology lacks it.
    withheld: dict[str, bool]

    @classmethod
    def of(cls, relation: Relation, columns: Iterable[str], language: Language) -> "LiveTable":
        names, served = sorted(columns), relation.columns - relation.sensitive
        withheld = {language.fold(name): name in relation.sensitive for name in names if name not in served}
        return cls(relation.entity, frozenset(map(language.fold, names)), withheld)

    def refuse(self, column: str, through: str = "") -> None:
        # In a one-byte encoding PostgreSQL also folds letters beyond ASCII.
        for name in (column, column.lower()) if column not in self.columns else (column,):
            if name in self.withheld:
                raise self.refusal(name, through)

    def refusal(self, column: str, through: str = "") -> Refusal:
        return refusals.withheld(self.entity, column, sensitive=self.withheld.get(column, False), through=through)


class Resolver:
    def __init__(self, references: References, tables: Mapping[Spelling, LiveTable]) -> None:
        self._references, self._tables = references, tables
        # Where the tree has a column's name, and where that is sure to be a column and not a function.
        self._seen = set(references.labels)
        self._sure = set(references.labels)

    def check(self, lexemes: list[Lexeme], functions: Collection[str]) -> None:
        """`functions` are forbidden ones that PostgreSQL would call for `x.name`, if x had no such column."""
        for sources, through in self._references.wholes:
            self._whole(sources, through)
        for sources, name in self._references.usings:
            self._named(sources, name)
        for left, right in self._references.naturals:
            self._natural(left, right)
            self._natural(right, left)
        for column, sight in self._references.columns:
            self._seen.update(part.meta.get("start", -1) for part in column.parts)
            if (self._qualified if column.table else self._bare)(column, sight):
                self._sure.add(column.this.meta.get("start", -1))
        self._account(lexemes, functions)

    def _bare(self, column: exp.Column, sight: Sight) -> bool:
        if any(self._named(level, column.name) for level in sight.levels):
            return True
        select = column.parent.parent if isinstance(column.parent, exp.Group) else None
        if not (isinstance(select, exp.Select) and any(each.alias == column.name for each in select.expressions)):
            rows = (each for level in sight.levels for each in level if each.name == column.name)
            self._whole(rows, f"the whole row {column.name}")
        return False

    def _qualified(self, column: exp.Column, sight: Sight) -> bool:
        for level in sight.levels:
            sources = tuple(each for each in level if each.name == column.table)
            if column.is_star:
                self._whole(sources, f"{column.table}.*")
            elif not (found := self._named(sources, column.name)):
                self._whole(sources, f"{column.table}.{column.name}, as a function of the row,")
            # With a schema, the name passes over a nearer source that only has the same alias.
            if sources and not column.db and (column.is_star or found):
                return True
        return False

    def _named(self, sources: Level, name: str) -> bool:
        """Whether one of the sources is sure to have the column."""
        for table in self._behind(sources):
            table.refuse(name)
        plain = self._behind(each for each in sources if each.plain)
        return any(name in each.columns for each in sources) or any(name in table.columns for table in plain)

    def _whole(self, sources: Iterable[Source], through: str) -> None:
        for table in self._behind(sources):
            for column in table.withheld:
                raise table.refusal(column, through)

    def _natural(self, one: Level, other: Level) -> None:
        if not all(each.plain for each in other):
            self._whole(one, "NATURAL JOIN")
        for table in self._behind(one):
            for column in table.withheld:
                if any(column in each.columns for each in self._behind(other)):
                    raise table.refusal(column, "NATURAL JOIN")

    def _account(self, lexemes: list[Lexeme], functions: Collection[str]) -> None:
        """Refuses a dangerous name that the tree has lost, or has taken for a keyword."""
        for before, each, after in zip(lexemes, lexemes[1:], [*lexemes[2:], lexemes[0]], strict=False):
            if not each.is_name:
                continue
            if before.bare == "." and each.text in functions and each.start not in self._sure:
                raise refusals.forbidden(each.text)
            if each.start in self._seen or after.bare == "(" or before.bare in ("::", "as"):
                continue
            for table in self._tables.values():
                table.refuse(each.text)
            self._whole(self._references.sources.get(each.text, ()), f"the whole row {each.text}")

    def _behind(self, sources: Iterable[Source]) -> list[LiveTable]:
        return [self._tables[spelling] for source in sources for spelling in source.tables]
