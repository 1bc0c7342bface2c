"""The 2D trust signal: how a fact was derived, and how far it has been validated."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from apps.core.reply import Confidence, Provenance

# Each runs from weakest to strongest.
Method = Literal["llm_suggested", "observed_in_query_log", "dbt_import", "fk_constraint", "manually_authored"]
Validation = Literal["draft", "applied", "confirmed"]

_SOURCES: dict[Method, str] = {
    "llm_suggested": "llm",
    "observed_in_query_log": "query_log",
    "dbt_import": "dbt",
    "fk_constraint": "schema",
    "manually_authored": "author",
}
_CONFIDENCES, _VALIDATIONS, _METHODS = ("LOW", "MEDIUM", "HIGH"), get_args(Validation), get_args(Method)


@dataclass(frozen=True)
class Signal:
    inference_method: Method
    validation_state: Validation = "applied"
    # The model that suggested the fact.
    model: str | None = None

    @property
    def confidence(self) -> Confidence:
        guessed = self.inference_method in ("llm_suggested", "observed_in_query_log")
        match self.validation_state:
            case "confirmed":
                return "HIGH"
            case "applied":
                return "MEDIUM" if guessed else "HIGH"
            case "draft":
                return "LOW" if guessed else "MEDIUM"

    @property
    def origin(self) -> str:
        """How a guess came about, in words."""
        return (
            f"which {self.model or 'a model'} suggested"
            if self.inference_method == "llm_suggested"
            else "which a query log suggested"
        )

    @property
    def provenance(self) -> Provenance:
        provenance = Provenance(
            source=_SOURCES[self.inference_method],
            inference_method=self.inference_method,
            validation_state=self.validation_state,
        )
        return {**provenance, "model": self.model} if self.model else provenance


def weakest(signals: Iterable[Signal]) -> Signal:
    return min(
        signals,
        key=lambda signal: (
            _CONFIDENCES.index(signal.confidence),
            _VALIDATIONS.index(signal.validation_state),
            _METHODS.index(signal.inference_method),
            signal.model or "",
        ),
    )
