"""What one query does with the ontology's entities: which it joins, and what it aggregates."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import Scope, traverse_scope

from apps.ontology.expressions.grammar import AGGREGATES
from apps.ontology.facts import Entity, Facts
from apps.ontology.producers.query_log.origins import Origin, Origins
from apps.warehouse.catalogue import MOMENTS

# Tables and CTEs that one SELECT can see. Each column is looked for in all of them.
MAX_SOURCES = 200

Use = tuple[int, ...]


class Link(NamedTuple):
    source: str
    target: str
    pairs: tuple[tuple[str, str], ...]
    # False where neither end is known to be unique.
    to_one: bool


class Aggregate(NamedTuple):
    entity: str
    # In PostgreSQL's SQL, or empty if it holds a constant.
    expr: str


class Alias(NamedTuple):
    name: str
    # False where a filter or a join may be part of what the name means.
    faithful: bool


@dataclass
class Usage:
    reads_entities: bool = False
    links: set[Link] = field(default_factory=set)
    aggregates: dict[Aggregate, set[Alias]] = field(default_factory=dict)


class Reader:
    def __init__(self, facts: Facts) -> None:
        self._entities, self._origins = facts.entities, Origins(facts)
        self._references = {(join.source, column) for join in facts.joins.values() for column in join.columns}

    def usage(self, sql: str) -> Usage:
        usage = Usage()
        self._origins.forget()
        # Unless nodes are limited, some nestings take exponential time.
        tree = sqlglot.parse_one(sql, "postgres", max_nodes=2 * len(sql) + 100)
        for scope in traverse_scope(normalize_identifiers(tree, "postgres")):
            if len(scope.sources) > MAX_SOURCES:
                raise ParseError("too many tables")
            if isinstance(select := scope.expression, exp.Select):
                usage.reads_entities |= any(self._origins.entity(each) for _, each in scope.selected_sources.values())
                joined, filters = self._conditions(select, scope)
                links = list(self._links(joined))
                usage.links |= {link for link, _, _ in links}
                self._aggregates(scope, self._grain(scope, links), all(map(self._slices, filters)), usage)
        return usage

    def _conditions(self, select: exp.Select, scope: Scope) -> tuple[list[tuple[Origin, Origin]], list[Origin | None]]:
        """The columns that must be equal, and those that any other condition reads."""
        origins, aliases = self._origins, list(scope.selected_sources)
        ends: list[tuple[Origin | None, Origin | None]] = []
        clauses = [where.this] if (where := select.args.get("where")) else []
        for join in scope.find_all(exp.Join):
            clauses += [on] if (on := join.args.get("on")) else []
            if (right := join.this.alias_or_name) in aliases:
                left, shared = aliases[: aliases.index(right)], [each.name for each in join.args.get("using") or []]
                ends += [(origins.among(left, name, scope), origins.among([right], name, scope)) for name in shared]
        filters: list[Origin | None] = []
        for test in _conjuncts(clauses):
            pair = (origins.of(test.left, scope), origins.of(test.right, scope)) if isinstance(test, exp.EQ) else None
            if pair and pair[0] and pair[1] and pair[0].use != pair[1].use:
                ends.append(pair)
            elif test.find(exp.Query):
                filters.append(None)
                ends += self._membership(test, scope)
            else:
                filters += [origins.of(column, scope) for column in test.find_all(exp.Column)]
        return [(a, b) for a, b in ends if a and b], filters

    def _membership(self, test: exp.Expr, scope: Scope) -> Iterator[tuple[Origin | None, Origin | None]]:
        """`a IN (SELECT b ...)` joins a to b."""
        if isinstance(test, exp.In) and (query := test.args.get("query")):
            select = query.unnest()
            inner = next((each for each in scope.subquery_scopes if each.expression is select), None)
            if inner and isinstance(select, exp.Select):
                tested = test.this.expressions if isinstance(test.this, exp.Tuple) else [test.this]
                for outer, selected in zip(tested, select.selects, strict=False):
                    yield self._origins.of(outer, scope), self._origins.of(selected.unalias(), inner)

    def _links(self, joined: list[tuple[Origin, Origin]]) -> Iterator[tuple[Link, Use, Use]]:
        """All the equalities between two uses of tables make one link."""
        grouped: dict[tuple[tuple[str, Use], ...], set[tuple[str, str]]] = defaultdict(set)
        for ends in joined:
            a, b = sorted(ends, key=lambda end: (end.entity, end.use))
            grouped[(a.entity, a.use), (b.entity, b.use)].add((a.attribute, b.attribute))
        for ((one, one_use), (other, other_use)), pairs in grouped.items():
            if one == other and all(a == b for a, b in pairs):
                continue
            ways = [
                (self._link(one, other, sorted(pairs)), one_use, other_use),
                (self._link(other, one, sorted((b, a) for a, b in pairs)), other_use, one_use),
            ]
            yield min(ways, key=lambda way: self._preference(way[0]))

    def _link(self, source: str, target: str, pairs: list[tuple[str, str]]) -> Link:
        """Once a unique set is matched, any further equality only filters."""
        by_target = {to: column for column, to in pairs}
        for unique in _unique_sets(self._entities[target]):
            if by_target.keys() >= set(unique) and len({by_target[to] for to in unique}) == len(unique):
                return Link(source, target, tuple(sorted((by_target[to], to) for to in unique)), to_one=True)
        return Link(source, target, tuple(pairs), to_one=False)

    def _preference(self, link: Link) -> tuple[object, ...]:
        """One to one is right either way round. It reads best towards a key, and from `user_id` towards `id`."""
        far = {to for _, to in link.pairs}
        return not link.to_one, far != set(self._entities[link.target].key), len("".join(far)), link

    def _grain(self, scope: Scope, links: list[tuple[Link, Use, Use]]) -> tuple[Use, str] | None:
        """The table that the query has one row for each row of, if there is one."""
        tables: dict[Use, str | None] = {
            (id(node),): self._origins.entity(source) for node, source in scope.selected_sources.values()
        }
        hops = [(near, far) for link, near, far in links if link.to_one and near in tables]
        roots = tables.keys() - {far for _, far in hops}
        if len(roots) == 1 and (entity := tables[root := roots.pop()]):
            return root, entity
        return None

    def _slices(self, column: Origin | None) -> bool:
        """Revenue for one month or one customer is still revenue. For one status it may be refunds."""
        if not column:
            return False
        entity = self._entities[column.entity]
        identifies = column.attribute in entity.key or (column.entity, column.attribute) in self._references
        return identifies or entity.attributes[column.attribute].shape.type in MOMENTS

    def _aggregates(self, scope: Scope, grain: tuple[Use, str] | None, unfiltered: bool, usage: Usage) -> None:
        for call in scope.find_all(*AGGREGATES):
            whole = call.parent if isinstance(call.parent, exp.Filter) else call
            if isinstance(whole.parent, exp.Window) or whole.find(exp.Query):
                continue
            tree = whole.copy()
            if isinstance(call, exp.Count) and isinstance(call.this, exp.Literal):
                (tree.this if whole is not call else tree).set("this", exp.Star())
            read = [(column, self._origins.of(column, scope)) for column in tree.find_all(exp.Column)]
            owners = {(each.use, each.entity) if each and not each.regrouped else None for _, each in read} or {grain}
            if len(owners) != 1 or not (owner := owners.pop()):
                continue
            for column, origin in read:
                column.replace(exp.column(origin.attribute if origin else "", quoted=True))
            constant = tree.find(exp.Literal, exp.Placeholder, exp.Parameter)
            aliases = usage.aggregates.setdefault(Aggregate(owner[1], "" if constant else tree.sql("postgres")), set())
            if name := _alias(whole):
                aliases.add(Alias(name, faithful=unfiltered and owner == grain))


def _unique_sets(entity: Entity) -> list[list[str]]:
    return [each for each in (entity.key, *entity.unique) if each]


def _conjuncts(clauses: list[exp.Expr]) -> Iterator[exp.Expr]:
    pending = list(clauses)
    while pending:
        if isinstance(test := pending.pop().unnest(), exp.And):
            pending += [test.left, test.right]
        else:
            yield test


def _alias(node: exp.Expr) -> str:
    while node.arg_key == "this" and isinstance(node.parent, exp.Round | exp.Coalesce | exp.Cast | exp.Paren):
        node = node.parent
    return node.parent.alias if isinstance(node.parent, exp.Alias) else ""
