"""The forms that author one fact, or the facts of one table or column."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, cast

from django import forms

from apps.circle.views.ontologies.fields import CodesField, ListField, RowField, choices, prose
from apps.circle.views.ontologies.frame import Opened, edit_url
from apps.circle.wording import METHODS
from apps.core.pages import ServiceForm
from apps.core.refusal import Path, Refusal, unknown
from apps.evidence.verifier import Json
from apps.ontology.claims import Claim, subject
from apps.ontology.facts import Entity, Named, fact_id, join_name

# Of a join's columns or a metric's filters. Each shows once the one before it is filled.
SPARE_ROWS = 4


class FactForm(ServiceForm):
    kind: ClassVar[str]
    # How many steps of a refusal's path lead to what this form states.
    depth: ClassVar[int] = 2
    # The fact that it edits, where it edits one as a whole.
    claim: Claim | None = None
    title: str
    back: str

    def __init__(self, opened: Opened) -> None:
        super().__init__(opened.request.POST or None)
        self.opened, self.facts = opened, opened.knowledge.facts
        self.prepare(opened.request.GET)

    @abstractmethod
    def prepare(self, query: Mapping[str, Any]) -> None:
        """Sets the title, the way back, the choices and what the fields start with."""

    @abstractmethod
    def stated(self, given: Json) -> Json:
        """As in an ontology document. Empty if nothing has changed."""

    def field_at(self, path: Path) -> str:
        return str(path[0]) if path else "name"

    def chosen(self, field: str) -> str:
        """Before validation, since other fields' choices rest on it."""
        return str((self.initial if self.fields[field].disabled else self.data or self.initial).get(field) or "")

    def offer(self, field: str, names: list[str], prompt: str) -> None:
        cast(forms.ChoiceField, self.fields[field]).choices = choices(names, prompt)

    def columns_of(self, field: str) -> list[str]:
        entity = self.facts.entities.get(self.chosen(field))
        return list(entity.attributes) if entity else []

    def redraws(self, field: str, **htmx: str) -> None:
        """Has a change to this field fetch the fields that rest on it."""
        attributes = {"get": edit_url(self.opened.name, self.kind), "swap": "none", "sync": "this:replace", **htmx}
        self.fields[field].widget.attrs |= {f"hx-{name.replace('_', '-')}": each for name, each in attributes.items()}

    def open_claim(self, name: str | None) -> Json:
        """What the named fact says, or nothing for a new one."""
        self.title = f"Add a {self.kind}" if name is None else f"Edit the {self.kind} {name}"
        if name is None:
            return {}
        claims = self.opened.knowledge.claims
        if not (claim := claims.get(fact_id(self.kind, name))):
            raise unknown(
                self.kind, name, (each.name for each in claims.values() if each.kind == self.kind), status=404
            )
        self.claim = claim
        if "name" in self.fields:
            self.fields["name"].disabled = True
        self.initial = {"name": name, **claim.value}
        return dict(claim.value)

    def require_new(self, name: str, field: str = "name") -> None:
        if not self.claim and fact_id(self.kind, name) in self.opened.knowledge.claims:
            raise Refusal("name_taken", f"The {self.kind} {name} is there already. Edit that one.", path=(field,))


class WordedForm(FactForm):
    label = forms.CharField(required=False, help_text="How an answer names it, if not by its name.")
    description = prose("Description", "Agents read this to decide when to use it.")
    synonyms = ListField(required=False, help_text="What else people call it, with commas between.")

    def words(self, given: Json) -> Json:
        return {field: given[field] for field in Named.model_fields}

    def entity_named(self, name: str) -> Entity:
        if name not in self.facts.entities:
            raise unknown("table in use", name, self.facts.entities, status=404)
        self.back = self.opened.url(entity=name)
        return self.facts.entities[name]

    def changes(self, given: Json, *about: str) -> Json:
        """Only these are stated, so that what another source says is not taken for the author's."""
        changed = {field: given[field] for field in self.changed_data}
        for field, value in changed.items():
            claim = self.opened.knowledge.claims.get(fact_id(field, subject(*about)))
            if claim and claim.origin != "author" and not value and value is not False:
                message = f"This was {METHODS[claim.method]}. Replace it here, or make it a draft under Review."
                raise Refusal("invalid_input", message, path=(field,))
        return changed


class EntityForm(WordedForm):
    kind = "entity"

    def prepare(self, query: Mapping[str, Any]) -> None:
        self.entity = query.get("name", "")
        entity, self.title = self.entity_named(self.entity), f"Edit the table {self.entity}"
        self.fields["key"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in entity.attributes],
            required=False,
            widget=forms.CheckboxSelectMultiple,
            help_text="The columns that together tell its rows apart. Signing a product checks them for duplicates.",
        )
        self.initial = entity.model_dump(include=set(self.fields))

    def stated(self, given: Json) -> Json:
        changed = self.changes(given, self.entity)
        return changed and {"entities": {self.entity: changed}}


class AttributeForm(WordedForm):
    kind, depth = "attribute", 4

    codes = CodesField(
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text="The values that it holds, one to a line, each with its meaning if it needs one: `P = paid`.",
    )
    sensitive = forms.BooleanField(
        required=False, help_text="Its values stay out of hints, models' prompts and, by default, an agent's own SQL."
    )

    def prepare(self, query: Mapping[str, Any]) -> None:
        self.entity, self.column = query.get("entity", ""), query.get("name", "")
        attributes, self.title = self.entity_named(self.entity).attributes, f"Edit {self.entity}.{self.column}"
        if self.column not in attributes:
            raise unknown(f"column of {self.entity}", self.column, attributes, status=404)
        self.initial = attributes[self.column].model_dump(include=set(self.fields))

    def stated(self, given: Json) -> Json:
        changed = self.changes(given, self.entity, self.column)
        return changed and {"entities": {self.entity: {"attributes": {self.column: changed}}}}


class ConceptForm(WordedForm):
    kind = "concept"
    field_order = ("name", "description", "about")

    name = forms.CharField(max_length=200)
    about = ListField(
        required=False, help_text="The tables, metrics and columns (`table.column`) that it concerns, with commas."
    )

    def prepare(self, query: Mapping[str, Any]) -> None:
        self.open_claim(query.get("name"))
        self.back = self.opened.url("ontology-glossary")

    def stated(self, given: Json) -> Json:
        self.require_new(given["name"])
        return {f"{self.kind}s": {given["name"]: {**self.words(given), "about": given["about"]}}}


class TermForm(ConceptForm):
    kind = "term"


class JoinForm(FactForm):
    kind = "join"

    source = forms.ChoiceField(label="From", help_text="The table with many rows.")
    target = forms.ChoiceField(label="To", help_text="The table with at most one row for each of them.")
    role = forms.CharField(
        required=False, max_length=200, help_text="Tells two joins to one table apart. By default, the from-columns."
    )

    def prepare(self, query: Mapping[str, Any]) -> None:
        self.initial = {end: query.get(end) for end in ("source", "target")}
        pairs = list(self.open_claim(query.get("name")).get("columns", {}).items())
        self.rows = [f"pair{number}" for number in range(len(pairs) or SPARE_ROWS)]
        for end in ("source", "target"):
            self.offer(end, sorted(self.facts.entities), "Choose a table")
            self.redraws(end, select_oob=",".join(f"#id_{row}_{int(end == 'target')}" for row in self.rows))
            # A join is its ends and its columns, so with others it would be another join.
            self.fields[end].disabled = bool(pairs)
        for number, row in enumerate(self.rows):
            parts = [
                forms.ChoiceField(label=label, choices=choices(self.columns_of(end), label.capitalize()))
                for end, label in (("source", "from-column"), ("target", "to-column"))
            ]
            self.fields[row] = RowField("And where" if number else "Where", parts, required=not number)
            self.fields[row].disabled = bool(pairs)
        self.initial |= dict(zip(self.rows, map(list, pairs), strict=False))
        self.order_fields(["source", "target", *self.rows])
        source = self.chosen("source")
        self.back = self.opened.url(entity=source) if source in self.facts.entities else self.opened.url()
        if self.claim:
            self.title = f"Edit the join from {source} to {self.chosen('target')}"

    def stated(self, given: Json) -> Json:
        columns: dict[str, str] = {}
        for row in filter(given.get, self.rows):
            if not all(given[row]) or given[row][0] in columns:
                raise Refusal("invalid_input", "Choose a column on each side, and each from-column once.", path=(row,))
            columns.update([given[row]])
        self.require_new(join_name(given["source"], given["target"], columns), self.rows[0])
        join = {"from": given["source"], "to": given["target"], "columns": columns}
        return {"joins": [join | {"role": given["role"]} if given["role"] else join]}

    def field_at(self, path: Path) -> str:
        return {"from": "source", "to": "target", "role": "role"}.get(super().field_at(path), self.rows[0])


class AboutForm(FactForm):
    kind, depth = "about", 0

    description = prose("Description", "What this database holds, in a sentence.")
    owner = forms.CharField(
        required=False, help_text="A person or a team. An owner edits it and proposes it, and someone else approves."
    )

    def prepare(self, query: Mapping[str, Any]) -> None:
        ontology = self.opened.ontology
        self.title, self.back = "Owner and description", self.opened.url()
        self.initial = {"description": ontology.document.get("description", ""), "owner": str(ontology.owner or "")}
        self.fields["owner"].required = bool(ontology.owner)

    def stated(self, given: Json) -> Json:
        return {field: given[field] for field in self.changed_data}
