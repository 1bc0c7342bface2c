"""Lays a draft out as the form's controls. One is shown if it suits the target, or if it holds anything."""

from dataclasses import dataclass
from typing import Any

from apps.circle import terms
from apps.circle.views.actions.draft import MARK, ROWS
from apps.evidence.verifier import Json
from apps.ontology.facts import Attribute
from apps.warehouse.catalogue import NUMBERS, TIMES

_EXAMPLES = {"date": "2024-03-31", "timestamp": "2024-03-31T14:30", "timestamptz": "2024-03-31T14:30Z", "time": "14:30"}


@dataclass(frozen=True)
class Box:
    key: str
    label: str
    typed: object
    example: str


@dataclass(frozen=True)
class Written:
    """An attribute that the action may write, with the controls of its domain."""

    name: str
    # None where the entity has no such attribute.
    fact: Attribute | None
    domain: Json
    error: str | None

    @property
    def type(self) -> str:
        return terms.type_of(self.fact) if self.fact else ""

    @property
    def boxes(self) -> list[Box]:
        kind = self.fact.shape.type if self.fact else None
        is_free = bool(self.fact and not self.fact.codes)
        is_ordered, is_text = is_free and kind in (*NUMBERS, *TIMES), is_free and kind in ("text", "other")
        boxes = {
            "min": ("At least", _EXAMPLES.get(kind or "", "No bound"), is_ordered),
            "max": ("At most", _EXAMPLES.get(kind or "", "No bound"), is_ordered),
            "pattern": ("Pattern, in RE2", "Any text", is_text),
            "max_length": ("Most characters", "10000", is_text),
        }
        return [
            Box(key, label, self.domain.get(key, ""), example)
            for key, (label, example, suits) in boxes.items()
            if suits or key in self.domain
        ]

    @property
    def codes(self) -> list[tuple[str, str, bool]]:
        """Each with its meaning, and whether it is ticked."""
        if not self.fact or not (self.fact.codes or self.fact.shape.type == "boolean"):
            return []
        known, chosen = self.fact.codes or dict.fromkeys(("true", "false"), ""), self.domain.get("values", [])
        return [(code, known.get(code, ""), code in chosen) for code in dict.fromkeys([*chosen, *known])]

    @property
    def values(self) -> list[str]:
        return [*filter(None, self.domain.get("values", ())), ""]


def controls(draft: Json, known: dict[str, Attribute], errors: dict[Any, str]) -> dict[str, Any]:
    """Each list that can grow ends in a blank row."""
    operation, thresholds = draft.get("operation"), draft.get("thresholds", [])
    ordered = [name for name, each in known.items() if each.shape.type in (*NUMBERS, *TIMES)]
    weighed = dict.fromkeys([*ordered, *(each["attribute"] for each in thresholds if "attribute" in each)])
    return {
        "written": [
            Written(name, known.get(name), domain, errors.get(("attributes", name)))
            for name, domain in draft.get("attributes", {}).items()
        ],
        **{part: _ticks(draft.get(part, []), known) for part in ("key", "shows")},
        "conditions": [
            (each, errors.get(("conditions", at))) for at, each in enumerate([*draft.get("conditions", []), ""])
        ],
        "thresholds": [_threshold(each, errors.get(("thresholds", at))) for at, each in enumerate([*thresholds, {}])],
        "weighed": {ROWS: "The number of rows", **{MARK + name: name for name in weighed}},
        "approvers": [*draft.get("approvers", []), ""],
        "has_row_bound": operation in ("update", "delete") or "max_rows" in draft,
        "has_undo": operation != "update" or draft.get("undo"),
        "has_rare": "key" in draft or draft.get("compare") == "shown" or "key" in errors,
    }


def _ticks(chosen: list[str], known: dict[str, Attribute]) -> list[dict[str, Any]]:
    """Those that are ticked come first, so that they keep their order and are not lost in a wide table."""
    return [
        {"name": name, "fact": known.get(name), "ticked": name in chosen} for name in dict.fromkeys([*chosen, *known])
    ]


def _threshold(given: Json, error: str | None) -> Json:
    on = MARK + given["attribute"] if "attribute" in given else ROWS if given or error else ""
    return {**given, "on": on, "above": given.get("above", given.get("rows_above", "")), "error": error}
