"""A suspicion goes to the panel, whose models are a local server."""

import json

import pytest

from tests.support.cast import AGENT, define
from tests.support.model_server import SILENCE, answer, error, message, model_server

POLICY = {"name": "policy", "text": "Returns are accepted within thirty days. Write to desk@example.org for a label."}
STAFF = {"name": "staff", "columns": [{"name": "desk"}, {"name": "salary"}], "rows": [["returns", 98765]]}
INVENTED = "Refunds are paid in gift vouchers by Halvorsen Logistics after an inspection in Rotterdam."
VOTES = {
    "yes": answer(reasoning="No source says so.", rule_is_broken=True),
    "no": answer(reasoning="A paraphrase.", rule_is_broken=False),
    "nonsense": message("Perhaps."),
    "overloaded": error(529),
    "late": SILENCE,
}


@pytest.fixture
def server(cast):
    with model_server() as server:
        server.says(lambda request: VOTES[request.body["model"]])
        yield server


def judged(cast, server, *votes, mode="enforce", **model):
    panel = [
        {"kind": "model", "name": f"judge{at}", "model": vote, "base_url": server.url, **model}
        for at, vote in enumerate(votes)
    ]
    define(AGENT | {"gates": {"grounding": mode}}, *panel)
    question = "I am li@example.org. How are refunds paid?"
    return cast.agent.post("/check", question=question, answer=INVENTED, sources=[POLICY, STAFF]).data


@pytest.mark.parametrize(
    ("votes", "upheld"),
    [(["yes", "yes", "no"], True), (["yes", "no"], True), (["no", "no", "yes"], False), (["no", "nonsense"], False)],
)
def test_the_majority_of_those_who_voted_decides_and_a_tie_upholds(cast, server, votes, upheld):
    checked = judged(cast, server, *votes)
    assert checked["receipt"]["gates"]["grounding"]["branches"]["answer_support"]["judged"]["upheld"] is upheld
    assert (checked["answer"], checked["verdict"]) == ((None, "findings") if upheld else (INVENTED, "verified"))


@pytest.mark.parametrize("votes", [[], ["nonsense", "overloaded", "late"]])
def test_with_no_ruling_a_suspicion_is_noted_and_neither_withheld_nor_called_clean(cast, server, settings, votes):
    settings.ASSAY_JUDGE_TIMEOUT = 1
    checked = judged(cast, server, *votes)
    assert (checked["verdict"], checked["findings"][0]["suspected"]) == ("findings", True)
    assert checked["answer"].startswith(f"{INVENTED}\n\nNote from Assay:")


def test_a_judge_is_sent_masked_text_as_data(cast, server):
    judged(cast, server, "no")
    (request,) = server.requests
    assert "98765" not in request.question
    assert (json.loads(request.question)["passages"], "@example.org" in request.question) == ([INVENTED], False)


def test_no_judge_is_asked_under_observe_or_when_it_is_excluded(cast, server):
    assert judged(cast, server, "no", mode="observe")["verdict"] == "findings"
    assert judged(cast, server, "no", judge=False)["verdict"] == "findings"
    assert server.requests == []
