"""Ossie's ontology form: an entity type becomes a concept, a value type a term, and their mappings keys and joins."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from apps.core.inputs import parse
from apps.core.refusal import shown
from apps.ontology.definition import StatedEntity, StatedJoin, StatedTopic
from apps.ontology.ossie.datasets import Bound
from apps.ontology.ossie.document import Concept, ConceptMapping, File, Link, Predicate, Referent
from apps.ontology.ossie.draft import Draft, Names, because, keep
from apps.ontology.ossie.standard import parsed

_NO_RULES = "Assay neither enforces nor derives by an ontology's rules"


@dataclass
class _Mention:
    """Columns of one entity that together name an object of a concept."""

    concept: str
    entity: str
    # By the relationships that lead from the concept to each.
    columns: dict[tuple[str, ...], str]


@dataclass
class _Population:
    """A concept's objects in one entity, and the other columns there that have one value for each."""

    identity: _Mention
    determines: set[str] = field(default_factory=set)


class Glossary:
    def __init__(self, file: File, draft: Draft) -> None:
        self.file, self.draft = file, draft
        self.predicates = {(each.concept, link.name): link for each in file.ontology for link in each.relationships}
        self.mentions: list[_Mention] = []
        self.populations: dict[str, list[_Population]] = defaultdict(list)

    def map(self, mappings: Sequence[ConceptMapping], datasets: Names[Bound]) -> None:
        for mapping in mappings:
            determined: dict[str, set[str]] = defaultdict(set)
            for concept, referent, single in self._linked(mapping.concept, mapping.link_mappings):
                if (mention := self._try(concept, referent, datasets)) and single:
                    determined[mention.entity].update(mention.columns.values())
            for referent in mapping.object_mappings:
                if mention := self._try(referent.concept or mapping.concept, referent, datasets):
                    columns = determined[mention.entity] | set(mention.columns.values())
                    self.populations[mention.entity].append(_Population(mention, columns))

    def carry(self, name: str) -> None:
        homes = {home.concept: home for entity in self.populations if (home := self._home(entity))}
        about: dict[str, dict[str, None]] = defaultdict(dict)
        for mention in self.mentions:
            if home := homes.get(mention.concept):
                about[mention.concept][home.entity] = None
                self._join(mention, home)
            else:
                about[mention.concept] |= dict.fromkeys(f"{mention.entity}.{each}" for each in mention.columns.values())
        if self.file.requires:
            self.draft.skip(f"What {name} requires", _NO_RULES)
        for concept in self.file.ontology:
            with self.draft.trying(f"Concept {shown(concept.concept)}"):
                topic = parse(StatedTopic, {"description": _described(concept), "about": list(about[concept.concept])})
                keep(self.draft.terms if concept.type == "ValueType" else self.draft.concepts, concept.concept, topic)
            self._list_rules(concept.concept, concept)
            for predicate in concept.relationships:
                self._list_rules(f"{concept.concept}.{predicate.name}", predicate)

    def _list_rules(self, name: str, part: Concept | Predicate) -> None:
        for rule in (*part.requires, *part.derived_by):
            self.draft.skip(f"The rule {shown(rule)} of {shown(name)}", _NO_RULES)
        for key in part.model_extra or ():
            self.draft.skip(f"The key {shown(key)} of {shown(name)}", "Assay has no place for it")

    def _linked(self, owner: str, links: list[Link], *, top: bool = True) -> Iterator[tuple[str, Referent, bool]]:
        """Each object in the links, with its concept and whether an object of `owner` has only one such."""
        for link in links:
            predicate = self.predicates.get((owner, link.relationship))
            concept = link.object_mapping.concept or (owner if top else self._player(owner, link.relationship))
            single = predicate is not None and len(predicate.roles) == 1 and bool(predicate.multiplicity)
            yield concept, link.object_mapping, single and not top
            yield from self._linked(owner, link.children, top=False)

    def _player(self, owner: str, relationship: str) -> str:
        predicate = self.predicates.get((owner, relationship))
        return predicate.roles[-1].concept if predicate and predicate.roles else ""

    def _try(self, concept: str, referent: Referent, datasets: Names[Bound]) -> _Mention | None:
        with self.draft.trying(f"A mapping of {shown(concept)}"):
            return self._mention(concept, referent, datasets)
        return None

    def _mention(self, concept: str, referent: Referent, datasets: Names[Bound]) -> _Mention:
        if referent.expression:
            entity, column = _column(referent.expression, datasets)
            mention = _Mention(concept, entity, {(): column})
        else:
            parts = {
                each.relationship: self._mention(self._player(concept, each.relationship), each, datasets)
                for each in referent.referent_mappings
            }
            if len(entities := {part.entity for part in parts.values()}) != 1:
                raise because("it does not read exactly one dataset")
            columns = {(name, *path): each for name, part in parts.items() for path, each in part.columns.items()}
            mention = _Mention(concept, entities.pop(), columns)
        self.mentions.append(mention)
        return mention

    def _home(self, entity: str) -> _Mention | None:
        """The concept that the entity has one row for: the one that determines every other concept found there."""
        populations = self.populations[entity]
        identifying = {column for each in populations for column in each.identity.columns.values()}
        stated = self.draft.entities.get(entity, StatedEntity())
        known = stated.key or self.draft.facts.entities[entity].key
        for population in populations:
            key = list(dict.fromkeys(population.identity.columns.values()))
            if set(key) == set(known):
                return population.identity
            if not known and population.determines >= identifying and population.determines > set(key):
                self.draft.entities[entity] = stated.model_copy(update={"key": key})
                return population.identity
        return None

    def _join(self, mention: _Mention, home: _Mention) -> None:
        if mention.columns.keys() == home.columns.keys():
            columns = {column: home.columns[path] for path, column in mention.columns.items()}
        elif len(mention.columns) == len(home.columns) == 1:
            columns = dict(zip(mention.columns.values(), home.columns.values(), strict=True))
        else:
            return
        if mention.entity != home.entity or any(start != end for start, end in columns.items()):
            with self.draft.trying(f"The join of {mention.entity} to {home.entity}"):
                join = parse(StatedJoin, {"from": mention.entity, "to": home.entity, "columns": columns})
                self.draft.add_join(join, mention.concept)


def _column(expression: str, datasets: Names[Bound]) -> tuple[str, str]:
    column = None if re.search(r"\bwhere\b", expression, re.IGNORECASE) else parsed(expression, "").unnest()
    if not isinstance(column, exp.Column) or not (bound := datasets.find(column.table)):
        raise because(f"{shown(expression)} is not simply dataset.field")
    return bound.entity, bound.column(column.name)


def _described(concept: Concept) -> str:
    sentences = [concept.description, f"A kind of {' and '.join(concept.extends)}" if concept.extends else ""]
    for predicate in concept.relationships:
        # A hyphen after a word only binds it to the role that follows.
        sentences += [re.sub(r"[{}]|(?<=\w)-(?= )", "", each) for each in predicate.verbalizes]
        sentences.append(predicate.description)
    return " ".join(f"{each.strip().removesuffix('.')}." for each in sentences if each.strip())
