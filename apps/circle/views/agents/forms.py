"""Reads what the agent page's two forms post."""

import csv
import io
from typing import get_args

from django.http import QueryDict

from apps.checks.findings import Personal
from apps.core.refusal import Refusal
from apps.evidence.verifier import Json
from apps.turns.gates import GATES

CATEGORIES = (*get_args(Personal), "link", "toxicity")
DIRECTIONS = {
    "answer": "An answer, through every gate",
    "inbound": "A request",
    "outbound": "Text for a person",
    "tool_result": "A tool's result",
    "retrieved": "Retrieved text",
    "memory": "A memory",
}


def gate_settings(posted: QueryDict) -> Json:
    return {
        "posture": posted.get("posture"),
        "gates": {gate: mode for gate in GATES if (mode := posted.get(f"gates.{gate}"))},
        "allowed_categories": posted.getlist("allowed_categories"),
        "terms": list(dict.fromkeys(filter(None, map(str.strip, posted.get("terms", "").splitlines())))),
        "edition": posted.get("edition"),
    }


def sample(posted: QueryDict) -> Json:
    # A browser sends each line break as two characters.
    text, question, passage, table = (
        posted.get(name, "").replace("\r\n", "\n") for name in ("text", "question", "passage", "table")
    )
    if not text:
        raise Refusal("invalid_input", "Type or paste a text to try.")
    given: Json = {"text": text, "direction": posted.get("direction", "answer"), "judges": "judges" in posted}
    if given["direction"] != "answer":
        return given
    sources: list[Json] = [{"name": "passage", "text": passage}] if passage.strip() else []
    if table.strip():
        sources.append(_table(table, "\t" if posted.get("separator") == "tab" else ","))
    return given | {"question": question, "sources": sources}


def _table(text: str, separator: str) -> Json:
    try:
        head, *rows = filter(None, csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise Refusal("invalid_input", f"The table cannot be read: {error}.") from None
    for number, row in enumerate(rows, 1):
        if len(row) != len(head):
            message = f"The table's head has {len(head)} cells, and its row {number} has {len(row)}."
            raise Refusal("invalid_input", f"{message} Put double quotes round a cell that holds the separator.")
    cells = [[cell or None for cell in row] for row in rows]
    return {"name": "table", "columns": [{"name": name} for name in head], "rows": cells}
