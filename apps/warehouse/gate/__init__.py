"""The gate for an agent's own SQL. It is pure: an engine brings it what only the warehouse knows.

`admit` settles all that the text can show. The engine then calls `Statement.check_columns` with the tables' columns as
they are now, and runs the agent's own text.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from apps.warehouse.gate import words
from apps.warehouse.gate.columns import LiveTable, Resolver
from apps.warehouse.gate.languages import Language
from apps.warehouse.gate.lexing import Lexeme, lex
from apps.warehouse.gate.limits import MAX_CHARACTERS
from apps.warehouse.gate.parsing import parse
from apps.warehouse.gate.references import References
from apps.warehouse.gate.refusals import invalid, too_involved, unreadable
from apps.warehouse.gate.routines import Routines, routines
from apps.warehouse.gate.scope import Relation, Scope, Spelling

__all__ = ["MAX_CHARACTERS", "Relation", "Scope", "Statement", "admit"]


@dataclass(frozen=True)
class Statement:
    """One SELECT, on tables in scope. Its columns are still to be checked."""

    # The agent's own text, up to its last token.
    text: str
    language: Language
    tables: dict[Spelling, Relation]
    routines: Routines
    lexemes: list[Lexeme]
    references: References

    @property
    def entities(self) -> list[str]:
        return sorted({relation.entity for relation in self.tables.values()})

    def check_columns(
        self, columns: Mapping[Spelling, Iterable[str]], functions: Collection[str] = ()
    ) -> dict[Spelling, LiveTable]:
        """`functions` are those of `routines.fields` that name a function which may not be called."""
        live = {name: LiveTable.of(relation, columns[name], self.language) for name, relation in self.tables.items()}
        if functions or any(table.withheld for table in live.values()):
            Resolver(self.references, live).check(self.lexemes, functions)
        return live

    def adds_up(self, column: str) -> bool:
        """False for a result column that the statement shows to be an average, a ratio or the like."""
        # With no alias, a column is named after its function, or is its whole expression.
        return self._not_additive.isdisjoint((self.language.fold(column), column.partition("(")[0].lower()))

    @cached_property
    def _not_additive(self) -> set[str]:
        names = set(words.NOT_ADDITIVE)
        for alias in self.references.aliases:
            for node in alias.find_all(exp.Anonymous, exp.Div, exp.Window, exp.Distinct):
                if not isinstance(node, exp.Anonymous) or node.name in words.NOT_ADDITIVE:
                    names.add(alias.alias)
        return names


def admit(sql: str, scope: Scope, closed: Mapping[str, str]) -> Statement:
    """`closed` gives, by entity, the reason that it may not be read although it is in scope."""
    if len(sql) > MAX_CHARACTERS:
        raise invalid(f"The statement is over {MAX_CHARACTERS:,} characters. Shorten it.")
    language = scope.language
    lexemes = lex(sql, language)
    tree = parse(sql, lexemes, language)
    try:
        references = References(tree, always_recursive=language.always_recursive)
    except RecursionError:
        raise too_involved() from None
    selects = [each for each in lexemes if each.bare == "select"]
    if references.selects < len(selects):
        raise unreadable(sql, selects[-1].start)
    tables = {spelling: scope.find(spelling, closed) for spelling in references.tables}
    reached = routines(lexemes, references.labels, language)
    return Statement(sql[: lexemes[-1].end], language, tables, reached, lexemes, references)
