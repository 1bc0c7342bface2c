"""Tools that open a turn, and that take text through the gates."""

from collections import Counter
from typing import Annotated, Literal

import orjson
from pydantic import Field, StrictInt
from typing_extensions import TypedDict

from apps.agents.authority import Part
from apps.core.inputs import Input, Text
from apps.core.refusal import Refusal
from apps.evidence.services import Salted
from apps.evidence.verifier import Json
from apps.turns import marks
from apps.turns.gates import GATES, Review, outbound, run_gates
from apps.turns.journal import steps_of
from apps.turns.lanes import ran_free_sql, report_breach
from apps.turns.marks import FindingMark, Marks
from apps.turns.models import WITHHELD, Verdict
from apps.turns.receipts import GivenSources, gather, text_of, weakest_recorded
from apps.turns.retained import retain_answer
from apps.turns.table import Call, Done, Finishing, InTurn, tool

Question = Annotated[Text, Field(max_length=100_000, description="What the user asked, word for word.")]
Conversation = Annotated[Text, Field(max_length=500, description="The host's own id for the conversation.")]
Tokens = Annotated[StrictInt, Field(ge=0, le=10**12)]


class Opening(Input):
    question: Question
    conversation: Conversation | None = None


class Usage(Input):
    input_tokens: Tokens
    output_tokens: Tokens


class Answer(InTurn):
    answer: Annotated[Text, Field(max_length=250_000, description="The whole answer, as you would deliver it.")]
    question: Question | None = Field(None, description="Needed without `turn`. A turn has its own.")
    conversation: Conversation | None = None
    sources: GivenSources = Field(
        [], description='What else it rests on, such as [{"receipt": ID}] for an earlier read.'
    )
    model: Annotated[Text, Field(min_length=1, max_length=200)] | None = None
    usage: Usage | None = None
    draft: bool = Field(False, description="Check it, but leave the turn open so that it can be revised.")


class Screening(InTurn):
    text: Annotated[str, Field(max_length=1_000_000)]
    direction: Literal["outbound"]


class Opened(TypedDict):
    pass


class Checked(Marks):
    verdict: Verdict
    # What to deliver. None if it is withheld.
    answer: str | None


class Screened(TypedDict):
    action: Literal["pass", "mask", "withhold"]
    text: str | None
    findings: list[FindingMark]


@tool(("POST", "turns"))
def open_turn(_: Call, given: Opening) -> Done[Opened]:
    """Opens a turn for one question. Pass the `turn` that it returns to each read, and then to check_answer."""
    blobs = _opening(given.question, given.conversation)
    return Done(Opened(), blobs=blobs, reported=[blob.name for blob in blobs], outcome="open")


@tool(("POST", "turns/{turn}/answer"), ("POST", "check"))
def check_answer(call: Call, given: Answer) -> Finishing[Checked]:
    """Hands in your answer before the user sees it. Personal data is masked, and each figure is traced to the rows
    that you read: those of `turn`, and those whose receipts you name in `sources`. Deliver the `answer` that comes
    back, and not your own text. This seals the turn, unless `draft` is true."""
    steps = steps_of(call.turn) if call.turn else []
    question = text_of(steps[0], "question") or "" if steps else given.question
    if question is None:
        raise Refusal("invalid_input", "question is required, unless `turn` names the turn that this answers.")
    grounds = gather(call, steps, given.sources)
    review = run_gates(Review(given.answer, question, grounds.sources), call.authority.profile, GATES.values())
    delivered = review.delivered()
    if delivered is None:
        kept = [Salted.of(WITHHELD, review.masked())]
    else:
        kept = [Salted.of("answer", delivered), Salted.of("marks", orjson.dumps(marks.as_delivered(review)).decode())]
    sent = [*([] if steps else _opening(question, given.conversation)), *grounds.handed_in]
    model = [Part(kind="model", name=given.model, digest=None, signature=None)] if given.model else []
    free_sql = any(source.sql for source in given.sources)
    breach = free_sql and not call.authority.sql
    done = Done(
        Checked(verdict=review.verdict, answer=delivered, **marks.as_sent(review)),
        hints=_hints(review),
        signal=weakest_recorded(step["detail"] for step in grounds.reads),
        detail={
            **_stamped(review),
            "verdict": review.verdict,
            "draft": given.draft,
            "figures": dict(Counter(figure.kind for figure in review.figures)),
            "sources": grounds.citations,
            **({"free_sql": True} if free_sql or any(map(ran_free_sql, grounds.reads)) else {}),
            **({"surface_breach": True} if breach else {}),
            "usage": given.usage.model_dump() if given.usage else None,
        },
        blobs=[*sent, *kept],
        reported=[*(blob.name for blob in sent), *(name for name in ("model", "usage") if getattr(given, name))],
        parts=[*grounds.parts, *model],
        outcome="open" if given.draft else "answered",
        verdict=None if given.draft else review.verdict,
    )

    def finish(turn: str) -> Done[Checked]:
        if breach:
            report_breach(call.authority, turn)
        if delivered is None:
            retain_answer(call.authority, turn, kept[0].digest)
        return done

    return Finishing(finish)


@tool(("POST", "screen"))
def screen_text(call: Call, given: Screening) -> Done[Screened]:
    """Masks personal data and secrets in any text that is about to go out. The text itself is not kept."""
    review = run_gates(Review(given.text), call.authority.profile, [outbound])
    text = review.delivered()
    screened = Screened(
        action="withhold" if text is None else "mask" if review.remedies else "pass",
        text=text,
        findings=marks.as_sent(review)["findings"],
    )
    return Done(screened, detail=_stamped(review))


def _opening(question: str, conversation: str | None) -> list[Salted]:
    return [Salted.of("question", question), *([Salted.of("conversation", conversation)] if conversation else [])]


def _stamped(review: Review) -> Json:
    return {
        "gates": review.stamps,
        "findings": dict(Counter(finding.category for finding in review.findings)),
        "withheld": "withhold" in review.remedies,
    }


def _hints(review: Review) -> list[str]:
    if review.figures and not review.sources:
        return ["Nothing was read in this turn. Pass `turn` to each read, or name its receipt in `sources`."]
    return []
