"""The forms that author one fact, or the facts of one table or column."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, cast

from django import forms

from apps.circle.views.ontologies.fields import CodesField, ListField, choices, prose
from apps.circle.views.ontologies.frame import Opened, edit_url
from apps.circle.wording import METHODS
from apps.core.pages import ServiceForm
from apps.core.refusal import Path, Refusal, unknown
from apps.evidence.verifier import Json
from apps.ontology.claims import Claim, subject
from apps.ontology.facts import Entity, Named, fact_id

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

    def start_from(self, named: Named, *about: str) -> None:
        self.initial = named.model_dump(include=set(self.fields))
        for name, field in self.fields.items():
            # So that a field which was left alone does not undo what someone else has changed meanwhile.
            field.show_hidden_initial = True
            claim = self.opened.knowledge.claims.get(fact_id(name, subject(*about)))
            if claim and claim.state == "draft":
                field.help_text = f"{field.help_text} A draft, not in use, says: `{field.prepare_value(claim.value)}`"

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
        self.start_from(entity, self.entity)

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
        self.start_from(attributes[self.column], self.entity, self.column)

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
