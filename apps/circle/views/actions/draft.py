"""Reads the posted form as a definition. It checks nothing, so that whatever was typed can be shown again."""

import re
from collections.abc import Iterator
from typing import Any

from django.http import QueryDict

from apps.evidence.verifier import Json

# What a threshold's first control sends: this, or an attribute's name after the mark.
ROWS, MARK = "rows", "."

_WORDS = ("name", "entity", "operation", "connection", "role", "posture", "compare", "expires_after")
_BREAK = re.compile(r"\r\n?|\n")


def read(posted: QueryDict, saved: Json) -> Json:
    """It has every key, with None for one that is left blank."""
    attributes = {
        name: _domain(posted, at, saved.get("attributes", {}).get(name, {}))
        for at, name in enumerate(posted.getlist("attributes"))
    }
    conditions = [_BREAK.sub("\n", each) for each in posted.getlist("conditions") if each.strip()]
    return {
        **{key: posted.get(key, "").strip() or None for key in _WORDS},
        "entity": posted.get("entity") or None,
        "description": _kept(_BREAK.sub("\n", posted.get("description", "")), saved.get("description"), "\n"),
        "key": _kept(posted.getlist("key"), saved.get("key")),
        "attributes": attributes,
        "shows": _kept(posted.getlist("shows"), saved.get("shows")),
        "conditions": _kept(conditions, saved.get("conditions"), "\n"),
        "max_rows": _number(posted.get("max_rows", "")),
        "undo": "undo" in posted,
        "approvers": [each.strip() for each in posted.getlist("approvers") if each.strip()],
        "quorum": _number(posted.get("quorum", "")),
        "thresholds": list(_thresholds(posted)),
    }


def stated(given: Json) -> Json:
    return {key: value for key, value in given.items() if value is not None}


def _domain(posted: QueryDict, at: int, saved: Json) -> Json:
    codes, values = posted.getlist(f"codes-{at}"), list(filter(None, posted.getlist(f"values-{at}")))
    return stated(
        {
            **{bound: posted.get(f"{bound}-{at}", "").strip() or None for bound in ("min", "max")},
            "values": _kept(values, saved.get("values")) if f"values-{at}" in posted else codes or None,
            "pattern": _kept(posted.get(f"pattern-{at}", ""), saved.get("pattern")),
            "max_length": _number(posted.get(f"max_length-{at}", "")),
            **{flag: f"{flag}-{at}" in posted for flag in ("nullable", "required")},
        }
    )


def _thresholds(posted: QueryDict) -> Iterator[Json]:
    columns = (posted.getlist(f"threshold_{part}") for part in ("on", "above", "below", "quorum"))
    for on, above, below, quorum in zip(*columns, strict=False):
        bounds = {"attribute": on.removeprefix(MARK), "above": above.strip() or None, "below": below.strip() or None}
        if on:
            yield stated({**({"rows_above": _number(above)} if on == ROWS else bounds), "quorum": _number(quorum)})


def _number(text: str) -> int | str | None:
    text = text.strip()
    return int(text) if text.isdecimal() and len(text) < 10 else text or None


def _kept(typed: Any, saved: Any, line_break: str = "") -> Any:
    """A control respells a line break, and drops a blank or a repeat. If it is untouched, the saved value stays."""
    if isinstance(saved, list):
        held: Any = [_BREAK.sub(line_break, each) for each in saved if each]
        is_untouched = typed in (held, list(dict.fromkeys(held)))
    else:
        is_untouched = typed == _BREAK.sub(line_break, saved or "")
    return saved if is_untouched else typed or None
