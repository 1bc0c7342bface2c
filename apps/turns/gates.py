"""The gate registry, and the review that takes a text through it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from typing_extensions import TypedDict

from apps.agents.profile import PROTECTING, Mode, Profile
from apps.checks import personal
from apps.checks.figures import Figure, trace
from apps.checks.sources import Source
from apps.core.faults import log_fault
from apps.turns.models import Verdict

Result = Literal["clean", "findings", "abstained", "failed", "off"]

UNVOUCHED = ("contradicted", "unreceipted")
NAMED_IN_A_NOTE = 8


class Stamp(TypedDict):
    mode: Mode
    result: Result


@dataclass(frozen=True, slots=True)
class Ruling:
    result: Result
    # For the reader, where the gate annotates, or enforces but has no remedy.
    note: str = ""
    # What `enforce` does about it. Only a certain finding has one.
    remedy: Literal["mask", "withhold"] | None = None


@dataclass(slots=True)
class Review:
    """A text on its way through the gates. Each sees what the earlier ones found."""

    text: str
    question: str = ""
    sources: Sequence[Source] = ()
    findings: list[personal.Finding] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    stamps: dict[str, Stamp] = field(default_factory=dict)
    remedies: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        results = {stamp["result"] for stamp in self.stamps.values()}
        return "findings" if "findings" in results else "verified" if results == {"clean"} else "not_checked"

    def masked(self) -> str:
        return personal.mask(self.text, self.findings) if "mask" in self.remedies else self.text

    def delivered(self) -> str | None:
        if "withhold" in self.remedies:
            return None
        text = self.masked()
        return f"{text}\n\nNote from Assay: {' '.join(self.notes)}" if self.notes else text


@dataclass(frozen=True)
class Gate:
    name: str
    title: str
    assess: Callable[[Review], Ruling]


# In the order that they run.
GATES: dict[str, Gate] = {}


def gate(title: str, *, protect: Mode) -> Callable[[Callable[[Review], Ruling]], Gate]:
    def register(assess: Callable[[Review], Ruling]) -> Gate:
        GATES[assess.__name__], PROTECTING[assess.__name__] = Gate(assess.__name__, title, assess), protect
        return GATES[assess.__name__]

    return register


def run_gates(review: Review, profile: Profile, gates: Iterable[Gate]) -> Review:
    """Every gate stamps the review, whether it finds something, finds nothing, fails or is off."""
    for each in gates:
        mode = profile.mode(each.name)
        try:
            ruling = Ruling("off") if mode == "off" else each.assess(review)
        except Exception as error:
            log_fault(error)
            ruling = Ruling("failed", f"The {each.name} check failed to run.", "withhold")
        review.stamps[each.name] = Stamp(mode=mode, result=ruling.result)
        if mode == "enforce" and ruling.remedy:
            review.remedies.add(ruling.remedy)
        elif mode in ("annotate", "enforce") and ruling.note:
            review.notes.append(ruling.note)
    return review


@gate("Personal data and secrets", protect="enforce")
def outbound(review: Review) -> Ruling:
    review.findings = personal.find(review.text)
    if not review.findings:
        return Ruling("clean")
    categories = ", ".join(dict.fromkeys(finding.category.replace("_", " ") for finding in review.findings))
    return Ruling("findings", f"This holds personal data or secrets ({categories}).", "mask")


@gate("Figures", protect="annotate")
def figures(review: Review) -> Ruling:
    skip = [(finding.start, finding.end) for finding in review.findings]
    review.figures = trace(review.text, review.question, review.sources, skip)
    if not review.figures and not review.sources:
        return Ruling("abstained")
    wrong, unbacked = (_written(review, kind) for kind in UNVOUCHED)
    notes = [f"The data contradicts {wrong}." if wrong else "", f"No source backs {unbacked}." if unbacked else ""]
    if not any(notes):
        return Ruling("clean")
    return Ruling("findings", " ".join(filter(None, notes)), "withhold" if wrong else None)


def _written(review: Review, kind: str) -> str:
    texts = list(dict.fromkeys(review.text[each.start : each.end] for each in review.figures if each.kind == kind))
    more = f" and {len(texts) - NAMED_IN_A_NOTE} more" if len(texts) > NAMED_IN_A_NOTE else ""
    return "; ".join(texts[:NAMED_IN_A_NOTE]) + more
