"""Follows a query's columns, through aliases, subqueries and CTEs, to the attributes that they come from."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from apps.ontology.facts import Facts


@dataclass(frozen=True)
class Origin:
    # Tells apart two uses of one table: the id of each FROM item on the way to it.
    use: tuple[int, ...]
    entity: str
    attribute: str
    # Whether its rows were grouped, or otherwise thinned out, on the way.
    regrouped: bool = False


class Origins:
    """Takes trees whose unquoted names are already in lower case."""

    def __init__(self, facts: Facts) -> None:
        self._entities = facts.entities
        self._by_table: dict[str, list[str]] = defaultdict(list)
        for name, entity in facts.entities.items():
            self._by_table[entity.table.casefold()].append(name)
        self._folded = {
            name: {each.casefold(): each for each in entity.attributes} for name, entity in facts.entities.items()
        }
        self._tables: dict[int, str | None] = {}
        self._outputs: dict[tuple[Scope, str], Origin | None] = {}

    def forget(self) -> None:
        """Drops what was worked out for the last query."""
        self._tables.clear()
        self._outputs.clear()

    def entity(self, source: object) -> str | None:
        if id(source) not in self._tables:
            self._tables[id(source)] = self._entity(source)
        return self._tables[id(source)]

    def _entity(self, source: object) -> str | None:
        if not isinstance(source, exp.Table) or source.alias_column_names:
            return None
        known, names = self._entities, self._by_table.get(source.name.casefold(), [])
        if source.db:
            names = [name for name in names if known[name].namespace.casefold() == source.db.casefold()]
        else:
            # Only an entity in the default schema goes by its table's name. Another may be on the search path.
            names = [name for name in names if name == known[name].table] or names
        names = [name for name in names if known[name].table == source.name] or names
        return names[0] if len(names) == 1 else None

    def of(self, column: exp.Expr, scope: Scope) -> Origin | None:
        column = column.unnest()
        if not isinstance(column, exp.Column):
            return None
        around: Scope | None = scope
        while around:
            sources = around.selected_sources
            if column.table in sources:
                return self.among([column.table], column.name, around)
            if not column.table:
                found = self.among(sources, column.name, around)
                # A source whose columns are not all known may hold it.
                if found or not all(self.entity(source) for _, source in sources.values()):
                    return found
            around = around.parent if around.can_be_correlated else None
        return None

    def among(self, aliases: Iterable[str], name: str, scope: Scope) -> Origin | None:
        """The column of that name in the first source that has it. A valid query has two only after USING."""
        for alias in aliases:
            node, source = scope.selected_sources.get(alias, (None, None))
            if entity := self.entity(source):
                if attribute := name if name in self._entities[entity].attributes else self._folded[entity].get(name):
                    return Origin((id(node),), entity, attribute)
            elif isinstance(source, Scope) and (found := self._output(name, source)):
                # A CTE's columns may be renamed again where it is used.
                renamed = isinstance(node, exp.Table) and node.alias_column_names
                return None if renamed else replace(found, use=(id(node), *found.use))
        return None

    def _output(self, name: str, scope: Scope) -> Origin | None:
        # Without this, CTEs that each read the last one twice would take exponential time.
        if (scope, name) not in self._outputs:
            self._outputs[scope, name] = None
            if isinstance(select := scope.expression, exp.Select) and (found := self._selected(name, select, scope)):
                thinned = any(map(select.args.get, ("group", "distinct", "limit")))
                self._outputs[scope, name] = replace(found, regrouped=found.regrouped or thinned)
        return self._outputs[scope, name]

    def _selected(self, name: str, select: exp.Select, scope: Scope) -> Origin | None:
        if renamed := scope.outer_columns:
            named = {} if select.is_star else dict(zip(renamed, select.selects, strict=False))
            return self.of(named[name].unalias(), scope) if name in named else None
        for each in select.selects:
            if each.output_name == name:
                return self.of(each.unalias(), scope)
        stars = [each.text("table") for each in select.selects if each.is_star]
        return self.among(scope.selected_sources if "" in stars else stars, name, scope)
