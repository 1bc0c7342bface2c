"""Sets a product out for reading: its chips, the act that is owed, its report, its contents and its grid."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal

from django.http import HttpRequest

from apps.circle.wording import STATES, Label
from apps.core.inputs import parse
from apps.core.pages import principal_of
from apps.ontology.facts import Facts
from apps.ontology.selectors import Which
from apps.products.grid import Cell
from apps.products.models import Product
from apps.products.selectors import facts_under, manifest_of, members_of
from apps.trust.report import Objection, Report
from apps.trust.selectors import find_visible, standing, state, visible
from apps.trust.validation import Validated, validated

RULES = {
    "V1": "Its tables, columns and constraints are there",
    "V2": "Each join compares like types",
    "V3": "Its entities connect, and each path has a name",
    "V4": "Each metric is in use, and can be computed",
    "V5": "Each grouping is known to be safe, or is refused",
    "V6": "A request always compiles to the same SQL",
    "V7": "Its keys are unique, and its requests run",
}
_TITLES = {"live": RULES, "structural": RULES | {"V1": "It fits the catalogue as that was last read"}}

VERDICTS = {
    "safe": Label("Safe", "good", "pass", "Each row counts in exactly one group."),
    "overlapping": Label("Overlapping", "warn", "warn", "A row counts once in each of its groups. Do not add them up."),
    "rejected": Label("Rejected", "plain", "refuse", "It would multiply the number, so it is refused. Filter instead."),
}

_BLOCKED = Label("Blocked", "bad", "fail")
_SETTINGS = {
    "manifest.description": "The description",
    "manifest.metrics": "The list of metrics",
    "manifest.time_zone": "The time zone",
    "manifest.overlapping_groups": "Whether groups may overlap",
    "manifest.row_rules": "The row rules",
}
_PLACES = {
    "manifest.entities.": "What it shows of",
    "facts.entities.": "What it reads of",
    "facts.joins.": "The join",
    "facts.metrics.": "The metric",
    "members.": "Its member",
}


@dataclass(frozen=True)
class Viewed:
    """A product, with what heads each of its pages."""

    product: Product
    validated: Validated
    # Whether the reader may edit and validate it.
    managed: bool

    @property
    def chips(self) -> list[Label]:
        if self.validated.report:
            gate = Label("Signable", "good", "sign") if self.validated.signable else _BLOCKED
            return [Label("Validated", "good", "pass"), gate, STATES[state(self.product)]]
        waiting = [Label("Unvalidated", "plain", "skip"), Label("Not yet signable", "plain", "skip")]
        return [*waiting, STATES[state(self.product)]]

    @property
    def ready(self) -> bool:
        """Whether its latest report can be signed now."""
        return self.validated.signable and self.validated.fresh and not self._left_behind

    @property
    def owed(self) -> Literal["wait", "refresh", "mend", "validate", "sign", "nothing"]:
        if self.validated.job:
            return "wait"
        if self._left_behind:
            return "refresh"
        if self.validated.report and not self.validated.signable:
            return "mend"
        return "nothing" if self.product.is_signed_as_it_stands else "sign" if self.ready else "validate"

    @property
    def _left_behind(self) -> bool:
        """By the warehouse. To sign the same thing again would close the incident and mend nothing."""
        return self.product.drifted and self.product.is_signed_as_it_stands


@dataclass(frozen=True)
class Ruling:
    rule: str
    title: str
    label: Label
    objections: list[Objection]


def viewed(request: HttpRequest, product: Product) -> Viewed:
    return Viewed(product, validated(product), principal_of(request).manages(product.owner_id))


def find_product(request: HttpRequest, name: str) -> Product:
    return find_visible(principal_of(request), Product, parse(Which, {"name": name}).name)


def under_review(request: HttpRequest, product: Product) -> dict[str, Any]:
    """What the overview and the signing step both show. The manifest takes in that of each member."""
    shown, seen = viewed(request, product), visible(principal_of(request), Product)
    report = shown.validated.report
    manifest, facts, stands = manifest_of(product), facts_under(product), standing(product)
    return {
        "viewed": shown,
        "product": product,
        "manifest": manifest,
        "metrics": {name: facts.metrics.get(name) for name in manifest.metrics}.items(),
        "entities": [(name, marked(facts, name, names)) for name, names in sorted(manifest.entities.items()) if names],
        "bridges": sorted(name for name, names in manifest.entities.items() if not names),
        "rulings": [_ruling(report, rule) for rule in RULES] if report else [],
        "blocking": stands.blocking,
        "changes": [_change(path) for path in sorted(stands.drift, key=lambda path: path.startswith("facts."))],
        "members": [(each.name, STATES[state(each)], each in seen) for each in members_of(product)],
        "composites": [
            (each.name, STATES[state(each)], True) for each in product.composites.order_by("name") if each in seen
        ],
        "readers": sorted(product.agents.values_list("name", flat=True)),
    }


def marked(facts: Facts, entity: str, names: list[str]) -> list[tuple[str, bool]]:
    """Each attribute, with whether it is sensitive."""
    known = facts.entities[entity].attributes if entity in facts.entities else {}
    return [(name, name in known and known[name].sensitive) for name in names]


def grid_table(grid: dict[str, list[Cell]]) -> dict[str, Any]:
    """A row for each entity, and a column for each set of metrics that are grouped alike."""
    alike = defaultdict(list)
    for metric, cells in grid.items():
        alike[tuple(cells)].append(metric)
    rows = defaultdict[str, list[list[tuple[Cell, Label]]]](lambda: [[] for _ in alike])
    for column, ways in enumerate(alike):
        for cell in ways:
            rows[cell.entity][column].append((cell, VERDICTS[cell.verdict]))
    return {"columns": list(alike.values()), "rows": list(rows.items()), "verdicts": VERDICTS.values()}


def _ruling(report: Report, rule: str) -> Ruling:
    objections = [each for each in report.objections if each.rule == rule]
    if any(each.level == "blocked" for each in objections):
        label = _BLOCKED
    elif rule not in report.rules:
        label = Label("Did not run", "plain", "skip")
    else:
        label = Label("Caveat", "warn", "warn") if objections else Label("Passed", "good", "pass")
    return Ruling(rule, _TITLES[report.mode][rule], label, objections)


def _change(path: str) -> str:
    for start, words in _PLACES.items():
        if path.startswith(start):
            return f"{words} `{path.removeprefix(start)}`"
    return _SETTINGS.get(path, path)
