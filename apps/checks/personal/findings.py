"""What the screen reports, and how it is taken out of a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Category = Literal["email", "phone", "card", "iban", "national_id", "ip", "key"]


@dataclass(frozen=True, slots=True)
class Finding:
    """A place in a text, in code points. It never holds the value, so it is safe to record."""

    category: Category
    start: int
    end: int


def placeholder(category: Category) -> str:
    return f"[{category}]"


def mask(text: str, findings: Sequence[Finding]) -> str:
    """Replace each finding with its placeholder. Findings may come in any order, and may overlap."""
    pieces, position = [], 0
    for finding in sorted(findings, key=lambda finding: finding.start):
        pieces += [text[position : finding.start], placeholder(finding.category)]
        position = max(position, finding.end)
    return "".join(pieces) + text[position:]
