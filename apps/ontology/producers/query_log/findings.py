"""Weighs what the queries do by their calls, and proposes what recurs and is new."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import sqlglot
from sqlglot.errors import SqlglotError

from apps.core.inputs import parse
from apps.core.refusal import Refusal
from apps.ontology.definition import Layer, Proposal, StatedMetric
from apps.ontology.expressions import Expression, compile_expression
from apps.ontology.facts import Facts, Join
from apps.ontology.producers.query_log.usage import Aggregate, Alias, Link, Reader
from apps.ontology.producers.query_log.workload import Workload
from apps.warehouse.engines import ENGINES

MIN_CALLS = 2
MAX_METRICS = 100
# Characters of one query, and of all the distinct queries, that are parsed.
MAX_QUERY = 50_000
MAX_PARSED = 5_000_000

# An alias is the only text of a log that reaches a fact. With no digit or space, it cannot hold a number or an address.
_TELLING = re.compile(r"(?!(?:sum|avg|min|max|count|cnt|total|num|value|val|result)$)[a-z][a-z_]{2,62}")
_FORMATS = (
    "Give a log as the server wrote it under log_statement = all, pg_stat_statements as CSV with the columns query "
    "and calls, or SQL statements that end in semicolons."
)
_GRANT = "The warehouse's administrator can run GRANT pg_read_all_stats TO the login"


@dataclass
class _Seen:
    calls: int = 0
    queries: int = 0
    aliases: Counter[Alias] = field(default_factory=Counter)

    def add(self, calls: int, aliases: Iterable[Alias] = ()) -> None:
        self.calls += calls
        self.queries += 1
        self.aliases.update(dict.fromkeys(aliases, calls))

    def usual_alias(self) -> str | None:
        """The telling alias with most calls, unless it only ties with several others."""
        calls: Counter[str] = Counter()
        for alias, count in sorted(self.aliases.items()):
            calls[alias.name] += count if _TELLING.fullmatch(alias.name) else 0
        leading = (+calls).most_common(3)
        return leading[0][0] if leading and (len(leading) < 3 or leading[0][1] > leading[2][1]) else None

    def __str__(self) -> str:
        return (
            f"{_counted(self.calls, 'call')} of {self.queries:,} distinct {'query' if self.queries == 1 else 'queries'}"
        )


class Findings:
    def __init__(self, workload: Workload, facts: Facts) -> None:
        self._facts, self._dialect = facts, ENGINES[facts.engine]
        self._links: dict[Link, _Seen] = defaultdict(_Seen)
        self._aggregates: dict[Aggregate, _Seen] = defaultdict(_Seen)
        self._skipped: list[str] = []
        passed_over = self._read(workload)
        reasons = {
            "damaged": "could not be parsed, or had been cut short",
            "hidden": f"had text that the login may not read. {_GRANT}",
            "long": f"had over {MAX_QUERY:,} characters",
            "rare": f"came after the first {MAX_PARSED:,} characters of distinct queries, most called first",
            "foreign": "read none of the ontology's tables",
        }
        self._skipped += [f"{_counted(n, 'call')} {why}." for key, why in reasons.items() if (n := passed_over[key])]
        if not passed_over["read"]:
            why = " ".join([*self._skipped, *([] if workload.hidden else [_FORMATS])])
            raise Refusal("no_query_log", f"No query on the ontology's tables was found. {why}", status=409)

    def proposal(self) -> Proposal:
        return Proposal(parse(Layer, {"joins": self._joins(), "metrics": self._metrics()}), self._skipped)

    def _read(self, workload: Workload) -> Counter[str]:
        """Returns the calls, by what became of them."""
        outcomes = Counter(damaged=workload.damaged, hidden=workload.hidden)
        reader, budget = Reader(self._facts), MAX_PARSED
        for sql, calls in sorted((+workload.queries).items(), key=lambda each: (-each[1], each[0])):
            if len(sql) > MAX_QUERY or (budget := budget - len(sql)) < 0:
                outcomes["long" if len(sql) > MAX_QUERY else "rare"] += calls
                continue
            try:
                usage = reader.usage(sql)
            except (SqlglotError, RecursionError, AttributeError):
                # sqlglot accepts some broken SQL, and then trips over the gap in its tree.
                outcomes["damaged"] += calls
                continue
            outcomes["read" if usage.reads_entities else "foreign"] += calls
            for link in usage.links:
                self._links[link].add(calls)
            for aggregate, aliases in usage.aggregates.items():
                self._aggregates[aggregate].add(calls, aliases)
        return outcomes

    def _joins(self) -> list[dict[str, object]]:
        known = {frozenset(_equalities(join)) for join in self._facts.joins.values()}
        joins: list[dict[str, object]] = []
        for link, seen in sorted(self._links.items(), key=lambda each: (-each[1].calls, each[0])):
            join = Join(source=link.source, target=link.target, columns=dict(link.pairs), role="")
            if seen.calls < MIN_CALLS or frozenset(_equalities(join)) in known:
                continue
            if link.to_one:
                joins.append(
                    {"from": join.source, "to": join.target, "columns": join.columns, "description": f"Seen in {seen}."}
                )
            else:
                tests = " and ".join(f"{link.source}.{a} = {link.target}.{b}" for a, b in link.pairs)
                why = "neither end is a known key. If one is, state it and import again"
                self._skipped.append(f"The join on {tests}, seen in {seen}, is left out: {why}.")
        return joins

    def _metrics(self) -> dict[str, StatedMetric]:
        plain = [(each.entity, each.expr) for each in self._facts.metrics.values() if each.entity and not each.filters]
        known = {(entity, compiled.sql) for entity, expr in plain if (compiled := self._compiled(entity, expr))}
        metrics: dict[str, StatedMetric] = {}
        left_out: Counter[tuple[str, str]] = Counter()
        for (entity, sql), seen in sorted(self._aggregates.items(), key=lambda each: (-each[1].calls, each[0])):
            if seen.calls < MIN_CALLS:
                continue
            expr = sql and sqlglot.transpile(sql, "postgres", self._dialect.sqlglot)[0]
            compiled = self._compiled(entity, expr)
            if compiled and (entity, compiled.sql) in known:
                continue
            if why := self._objection(entity, expr, compiled, len(metrics)):
                left_out[entity, why] += seen.calls
            elif compiled:
                known.add((entity, compiled.sql))
                name, description = self._named(entity, expr, compiled, seen, metrics.keys() | self._facts.metrics)
                metrics[name] = StatedMetric(entity=entity, expr=expr, description=description)
        for (entity, why), calls in sorted(left_out.items()):
            self._skipped.append(f"Aggregates over {entity} in {_counted(calls, 'call')} are left out: {why}.")
        return metrics

    def _compiled(self, entity: str, expr: str) -> Expression | None:
        try:
            return compile_expression(expr, entity, self._facts.entities[entity], self._dialect)
        except Refusal:
            # Its message quotes the expression.
            return None

    def _objection(self, entity: str, expr: str, compiled: Expression | None, proposed: int) -> str:
        attributes = self._facts.entities[entity].attributes
        if not expr:
            return "they hold constants, and no value is taken from a log"
        if not compiled or len(expr) > 5000:
            return "they use SQL that a metric cannot"
        if not expr.startswith("COUNT(") and any(attributes[name].sensitive for name in compiled.reads):
            return "they would show the values of a sensitive attribute"
        return f"only the {MAX_METRICS} most called are proposed" if proposed >= MAX_METRICS else ""

    def _named(self, entity: str, expr: str, compiled: Expression, seen: _Seen, taken: set[str]) -> tuple[str, str]:
        """A metric's name and description."""
        table, description, names = self._facts.entities[entity].table, f"Seen in {seen}.", []
        if usual := seen.usual_alias():
            if seen.aliases[Alias(usual, faithful=True)]:
                names = [usual, _word(f"{table} {usual}")]
            else:
                description += f" They call it {usual}, under filters or joins that are not part of this metric."
        function = expr.partition("(")[0] + (" distinct" if "(DISTINCT " in expr else "")
        plain = _word(" ".join((table, function, *compiled.reads)))
        names += [plain, *(f"{plain}_{number}" for number in range(2, len(taken) + 2))]
        return next(name for name in names if name not in taken), description


def _equalities(join: Join) -> set[frozenset[tuple[str, str]]]:
    """The same whichever way round the join is stated."""
    return {frozenset({(join.source, column), (join.target, to)}) for column, to in join.columns.items()}


def _word(text: str) -> str:
    return re.sub(r"\W+", "_", text).lower()[:150]


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
