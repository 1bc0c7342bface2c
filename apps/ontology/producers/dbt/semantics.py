"""Carries semantic models' entities as keys and joins, and finds the columns behind their names."""

from collections import defaultdict
from dataclasses import dataclass, field

from sqlglot import exp

from apps.core.refusal import shown
from apps.ontology.producers.dbt.artifacts import Element, Manifest, SemanticModel, Typed
from apps.ontology.producers.dbt.draft import Claim, Draft, cannot
from apps.ontology.producers.dbt.sql import parsed
from apps.ontology.producers.dbt.tables import Tables
from apps.ontology.producers.dbt.wording import describe
from apps.warehouse.engines import ENGINES

_TO_ONE = {"primary": Claim.PRIMARY_ENTITY, "unique": Claim.UNIQUE}


@dataclass(eq=False)
class Model:
    """A semantic model over one of the ontology's entities."""

    stated: SemanticModel
    entity: str
    # By the name of a dbt entity: each model that it leads to, with the role of the join.
    links: dict[str, list[tuple[str, "Model"]]] = field(default_factory=lambda: defaultdict(list))

    def is_called(self, name: str) -> bool:
        """Whether `name__x` can mean this model's own x."""
        own = (each.name for each in self.stated.entities if each.type != "foreign")
        return name == self.stated.primary_entity or name in own


class Semantics:
    def __init__(self, manifest: Manifest, tables: Tables, draft: Draft) -> None:
        self.draft = draft
        self.dialect = ENGINES[draft.facts.engine]
        self.models: dict[str, Model] = {}
        for _, stated in sorted(manifest.semantic_models.items()):
            if entity := next(filter(None, map(tables.entities.get, stated.depends_on.nodes)), None):
                self.models[stated.name] = Model(stated, entity)
            else:
                draft.skip(stated.title, "its model is no entity here")
        ends: dict[str, list[tuple[Model, Typed, str]]] = defaultdict(list)
        for model in self.models.values():
            self._carry_wording(model)
            for each in model.stated.entities:
                with draft.carrying(f"The entity {shown(each.name)} of {model.entity}"):
                    ends[each.name].append((model, each, self._carry_entity(model, each)))
        for name, sharing in ends.items():
            self._carry_joins(name, sharing)

    def expression(self, model: Model, text: str) -> exp.Expr:
        """The SQL, with each column spelled as its attribute is."""
        tree = exp.paren(parsed(text, self.dialect.sqlglot), copy=False)
        for column in list(tree.find_all(exp.Column)):
            if column.table:
                raise cannot(f"it reads {shown(column.sql())}, which is not a plain column of {model.entity}")
            column.replace(exp.column(self.draft.attribute(model.entity, column.name), quoted=True))
        return tree.unnest()

    def _column(self, model: Model, element: Element) -> str:
        if not isinstance(tree := self.expression(model, element.sql), exp.Column):
            raise cannot("it is calculated, and only a column can be an attribute. Add it to the dbt model")
        return tree.name

    def _carry_wording(self, model: Model) -> None:
        notes = self.draft.entities[model.entity]
        notes.label, notes.description = model.stated.label, notes.description or model.stated.description
        for dimension in model.stated.dimensions:
            with self.draft.carrying(f"The dimension {shown(dimension.name)} of {model.entity}"):
                describe(self.draft, model.entity, attribute := self._column(model, dimension), dimension)
                if dimension.name.casefold() != attribute.casefold():
                    self.draft.attributes[model.entity][attribute].synonyms += (dimension.name,)

    def _carry_entity(self, model: Model, stated: Typed) -> str:
        if stated.type == "natural":
            raise cannot("it is a natural key, which joins by a window of validity")
        describe(self.draft, model.entity, attribute := self._column(model, stated), stated)
        if stated.type in _TO_ONE:
            self.draft.claim(_TO_ONE[stated.type], model.entity, [attribute])
        return attribute

    def _carry_joins(self, name: str, sharing: list[tuple[Model, Typed, str]]) -> None:
        targets = [(model, column) for model, stated, column in sharing if stated.type in _TO_ONE]
        for source, _, column in sharing:
            for target, to in targets:
                if (source.entity, column) != (target.entity, to):
                    join = self.draft.join(f"The join on {shown(name)}", source.entity, [column], target.entity, [to])
                    source.links[name].append((join.role, target))
