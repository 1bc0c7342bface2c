"""What a validator found. A report holds no time, so the same facts give the same report."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, order=True)
class Objection:
    level: Literal["blocked", "caveat"]
    rule: str
    message: str


@dataclass(frozen=True)
class Report:
    mode: Literal["live", "structural"]
    rules: list[str]
    objections: list[Objection]
    detail: dict[str, Any] = field(default_factory=dict)

    def at(self, level: str) -> list[str]:
        return [f"{each.rule}: {each.message}" for each in self.objections if each.level == level]
