"""An agent's limits and gate postures: the part of its definition that a signature covers."""

from typing import Annotated, Literal

from pydantic import Field, StrictInt

from apps.actions.manifest import Approvers, Quorum
from apps.checks.findings import Personal
from apps.core.inputs import Input, Name, Text

Posture = Literal["protect", "watch"]
SensitiveColumns = Literal["refuse", "allow"]
Mode = Literal["off", "observe", "annotate", "enforce", "review"]

# By gate, its mode under `protect`. The pipeline fills this as it registers its gates.
PROTECTING: dict[str, Mode] = {}


class Profile(Input):
    description: Text = ""
    posture: Posture = "protect"
    gates: dict[Name, Mode] = {}
    # What the outbound gate lets through, and further words that it masks.
    allowed_categories: tuple[Literal[Personal, "link", "toxicity"], ...] = ()
    terms: tuple[Annotated[Text, Field(min_length=2, max_length=200)], ...] = Field((), max_length=1000)
    denied_tools: list[Text] = []
    # For its own SQL. A product shows the attributes that it lists, sensitive or not.
    sensitive_columns: SensitiveColumns = "refuse"
    # By ontology, the release that it reads, whatever has been edited since.
    pins: dict[Name, Annotated[StrictInt, Field(ge=1, lt=10**9)]] = {}
    # Who decides its parked writes, where the action names nobody. They are in no digest, as grants are not.
    approvers: Approvers = []
    quorum: Quorum = 1

    def mode(self, gate: str) -> Mode:
        return self.gates.get(gate) or (PROTECTING[gate] if self.posture == "protect" else "observe")
