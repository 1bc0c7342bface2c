"""Turns claims into facts, and sets aside each that does not fit the catalogue or the other facts."""

from collections.abc import Iterable, Mapping
from typing import get_args

from apps.core.refusal import Refusal, at, unknown
from apps.evidence.verifier import Json
from apps.ontology.claims import Claim, FactKind
from apps.ontology.expressions import compile_expression
from apps.ontology.expressions.formulas import Formulas, metrics_in
from apps.ontology.facts import Entity, Facts, Join, Metric, Topic, fact_id
from apps.warehouse.dialect import Dialect

_ORDER = {kind: place for place, kind in enumerate(get_args(FactKind))}


def require_known(what: str, names: Iterable[str], known: Mapping[str, object]) -> None:
    for name in names:
        if name not in known:
            raise unknown(what, name, known)


class Fitting:
    def __init__(self, claims: Iterable[Claim], tables: Mapping[str, Entity], dialect: Dialect) -> None:
        self.facts = Facts(engine=dialect.name)
        # By a fact's id, why it was set aside. The refusal's path leads into the layer that states it.
        self.misfits: dict[str, Refusal] = {}
        self._tables, self._dialect = tables, dialect
        self._formulas = Formulas(self.facts.metrics, {}, dialect)
        ordered = sorted(claims, key=lambda claim: _ORDER[claim.kind])
        topics = [claim for claim in ordered if claim.kind in ("concept", "term")]
        for claim in ordered[: len(ordered) - len(topics)]:
            self._try(claim)
        self._drop_broken_formulas()
        for claim in topics:
            self._try(claim)

    def _try(self, claim: Claim) -> None:
        try:
            with at(*claim.path):
                self._lay(claim)
        except Refusal as refusal:
            self.misfits[claim.id] = refusal.with_traceback(None)

    def _lay(self, claim: Claim) -> None:
        match claim.kind:
            case "entity":
                require_known("entity", [claim.name], self._tables)
                table = self._tables[claim.name]
                self.facts.entities[claim.name] = table.model_copy(update={"attributes": dict(table.attributes)})
            case "join":
                self._lay_join(claim)
            case "metric":
                self._lay_metric(claim)
            case "concept" | "term":
                self._lay_topic(claim)
            case _:
                self._lay_field(claim, str(claim.entity))

    def _entity(self, name: str, attributes: Iterable[str] = ()) -> Entity:
        require_known("entity", [name], self.facts.entities)
        require_known(f"attribute of {name}", attributes, self.facts.entities[name].attributes)
        return self.facts.entities[name]

    def _lay_field(self, claim: Claim, name: str) -> None:
        change: Json = {claim.kind: sorted(set(claim.value)) if claim.kind == "synonyms" else claim.value}
        if claim.attribute is None:
            entity = self._entity(name, claim.value if claim.kind == "key" else ())
            self.facts.entities[name] = entity.model_copy(update=change)
        else:
            attributes = self._entity(name, [claim.attribute]).attributes
            attributes[claim.attribute] = attributes[claim.attribute].model_copy(update=change)

    def _lay_join(self, claim: Claim) -> None:
        source, target, columns = (claim.value[key] for key in ("source", "target", "columns"))
        for key, name, names in (("from", source, columns.keys()), ("to", target, columns.values())):
            with at(key):
                self._entity(name)
            with at("columns"):
                self._entity(name, names)
        # In the table's order, since a store may keep a document's keys in any.
        usual = "_".join(name for name in self.facts.entities[source].attributes if name in columns)
        self.facts.joins[claim.name] = Join.model_validate({"role": usual, **claim.value})

    def _lay_metric(self, claim: Claim) -> None:
        if claim.name.startswith("-"):
            raise Refusal("invalid_input", "A metric's name cannot start with -, which means descending order.")
        metric = Metric.model_validate(claim.value)
        if metric.entity is None:
            if metric.filters:
                message = "A formula takes no filters. Put them on the metrics that it is made of."
                raise Refusal("invalid_metric", message, path=("filters",))
            with at("expr"):
                reads = metrics_in(metric.expr, self._dialect)
        else:
            with at("entity"):
                entity = self._entity(metric.entity)
            for index, each in enumerate(metric.filters):
                with at("filters", index):
                    self.facts.locate(each.attribute)
            with at("expr"):
                expression = compile_expression(metric.expr, metric.entity, entity, self._dialect)
            self._formulas.aggregates[claim.name], reads = expression, expression.reads
        worked_out = {"reads": reads, "synonyms": sorted(set(metric.synonyms))}
        self.facts.metrics[claim.name] = metric.model_copy(update=worked_out)

    def _drop_broken_formulas(self) -> None:
        """Only now, since a formula may come before the metrics that it is made of."""
        broken = {}
        for name in [name for name, metric in self.facts.metrics.items() if metric.entity is None]:
            try:
                with at("metrics", name, "expr"):
                    self._formulas.of(name)
            except Refusal as refusal:
                broken[name] = self.misfits[fact_id("metric", name)] = refusal.with_traceback(None)
        for name in broken:
            del self.facts.metrics[name]

    def _lay_topic(self, claim: Claim) -> None:
        topic = Topic.model_validate(claim.value)
        for name in topic.about:
            if not self.facts.has_member(name):
                with at("about"):
                    raise unknown("entity, metric or attribute", name, self.facts.member_names())
        tidied = topic.model_copy(update={"about": sorted(set(topic.about)), "synonyms": sorted(set(topic.synonyms))})
        (self.facts.concepts if claim.kind == "concept" else self.facts.terms)[claim.name] = tidied
