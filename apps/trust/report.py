"""What a validator found. A report holds no time, so the same facts give the same report."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import rfc8785

# A structural report takes the catalogue and the declared keys on trust. A live one has asked the warehouse.
Mode = Literal["live", "structural"]


@dataclass(frozen=True, order=True)
class Objection:
    level: Literal["blocked", "caveat"]
    rule: str
    message: str


@dataclass(frozen=True)
class Report:
    mode: Mode
    rules: list[str]
    objections: list[Objection]
    detail: dict[str, Any] = field(default_factory=dict)

    def at(self, level: str) -> list[str]:
        return [f"{each.rule}: {each.message}" for each in self.objections if each.level == level]

    def canonical(self) -> bytes:
        return rfc8785.dumps(asdict(self))
