"""What a module is given to assess, and what it gives back."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from apps.checks.figures import Figure
from apps.checks.findings import Finding
from apps.checks.sources import Source


@dataclass(frozen=True, slots=True)
class ToolCall:
    """An earlier step of the turn."""

    tool: str
    # success, empty, pending, refused or error; and the code of either of the last two.
    status: str
    code: str | None = None
    # Whether it asked for rows.
    is_read: bool = False
    # Its arguments, where those are kept. Calling this reads the store.
    request: Callable[[], Mapping[str, Any] | None] = lambda: None


@dataclass(frozen=True, slots=True)
class Scope:
    """Tables, each as (namespace, name)."""

    # Those behind the agent's grants, and the others that its ontologies know.
    granted: frozenset[tuple[str, str]]
    others: frozenset[tuple[str, str]] = frozenset()
    # As sqlglot names it.
    dialect: str | None = None


@dataclass(slots=True)
class Scene:
    text: str
    question: str = ""
    sources: Sequence[Source] = ()
    # None where the turn was handed in whole, so that Assay saw no call.
    calls: Sequence[ToolCall] | None = None
    # None where the agent has no grant.
    scope: Scope | None = None
    # The present state of each invocation that the turn touched. None where Assay makes no write for this agent.
    writes: Sequence[str] | None = None
    # The agent's own: the categories that it may show, and further words that it may not.
    allowed: Collection[str] = ()
    terms: tuple[str, ...] = ()
    # These two grow as the modules run, so each sees what the earlier ones found.
    findings: list[Finding] = field(default_factory=list)
    figures: Sequence[Figure] = ()


@dataclass(frozen=True, slots=True)
class Assessment:
    result: Literal["clean", "findings", "abstained"]
    # A sentence: why it abstained, or what it found. It is recorded for good, so it quotes no text and no row.
    says: str = ""
    findings: Sequence[Finding] = ()
    # Its own counts, by name.
    measures: Mapping[str, int] = field(default_factory=dict)
    figures: Sequence[Figure] = ()

    @classmethod
    def of(cls, findings: Sequence[Finding], says: str, **measures: int) -> "Assessment":
        """`says` is kept only if something was found."""
        return cls("findings", says, findings, measures) if findings else cls("clean", measures=measures)

    @classmethod
    def lacking(cls, what: str) -> "Assessment":
        return cls("abstained", f"It needs {what}, which this turn did not provide.")


Module = Callable[[Scene], Assessment]
