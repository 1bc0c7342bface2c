"""A join: its ends, the columns that meet, and its role."""

from collections.abc import Mapping
from typing import Any

from django import forms

from apps.circle.views.ontologies.fields import RowField, choices
from apps.circle.views.ontologies.forms import SPARE_ROWS, FactForm
from apps.core.refusal import Path, Refusal
from apps.evidence.verifier import Json
from apps.ontology.facts import join_name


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
