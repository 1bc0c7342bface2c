import pytest

from tests.support.cast import BY_CHANNEL


def questions(reply):
    return [turn["question"] for turn in reply.data["turns"]]


@pytest.fixture
def history(cast):
    cast.turn("Web has 540,019.53.", question="Which channel leads?")
    cast.turn("Web has 1,234.56.", question="How is the WEB shop at 100%?")
    cast.new_agent("other", owner="outsider").post("/turns", question="Is anyone there?")
    return cast


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ({}, ["Is", "How", "Which"]),
        ({"q": "web SHOP"}, ["How"]),
        ({"q": "540,019"}, ["Which"]),
        ({"q": "%"}, ["How"]),
        ({"verdict": "verified"}, ["Which"]),
        ({"outcome": "open"}, ["Is"]),
        ({"agent": "analyst", "verdict": "findings"}, ["How"]),
    ],
)
def test_turns_are_searched_and_filtered_newest_first(history, search, found):
    assert [question.split()[0] for question in questions(history.auditor.get("/turns", **search))] == found


def test_pages_join_up(history):
    first = history.admin.get("/turns", limit=2)
    second = history.admin.get("/turns", limit=2, before=first.data["older"])
    assert (len(questions(first)), questions(second), second.data["older"]) == (2, ["Which channel leads?"], None)


def test_an_owner_sees_only_their_own_agents_turns(history):
    assert questions(history.outsider.get("/turns")) == ["Is anyone there?"]
    assert questions(history.approver.get("/turns")) == []


def test_a_quoted_figure_opens_its_row_and_a_total_all_of_them(cast):
    turn = cast.turn("Phone has 194,206.61 of a total of 784,904.53.").data["turn"]
    quoted, total = (cast.owner.get(f"/turns/{turn}/figures/{number}").data for number in (1, 2))
    (excerpt,) = quoted["excerpts"]
    assert (quoted["written"], excerpt["rows"], excerpt["column"]) == ("194,206.61", [[2, ["phone", "194206.61"]]], 1)
    assert (total["figure"]["operation"], total["excerpts"][0]["rows_used"]) == ("sum", 3)
    assert [cast.owner.get(f"/turns/{turn}/figures/{number}").http for number in (0, 3)] == [404, 404]


def test_a_figure_opens_its_row_in_a_cited_turn(cast):
    receipt = cast.agent.post("/products/sales/query", **BY_CHANNEL).data["receipt"]["id"]
    sources = [{"name": "memo", "text": "We have 14 vans."}, receipt]
    turn = cast.agent.post("/check", question="?", answer="We have 14 vans. Web has 540,019.53.", sources=sources).data[
        "turn"
    ]
    memo, row = (cast.owner.get(f"/turns/{turn}/figures/{number}").data["excerpts"][0] for number in (1, 2))
    assert (memo["text"], memo["receipt"]) == ("We have 14 vans.", None)
    assert (row["rows"], row["receipt"]) == ([[1, ["web", "540019.53"]]], receipt)


def test_a_row_opens_whatever_the_size_of_its_numbers(cast):
    source = {"name": "stars", "columns": [{"name": "seen"}, {"name": "unseen"}], "rows": [[4117, 2**70]]}
    turn = cast.agent.post("/check", question="?", answer="We have seen 4,117.", sources=[source]).data["turn"]
    assert cast.owner.get(f"/turns/{turn}/figures/1").data["excerpts"][0]["rows"] == [[1, [4117, 2**70]]]


def test_a_read_keeps_its_plan_and_sql(cast):
    blobs = cast.owner.get(f"/turns/{cast.turn('Hello.').data['turn']}/steps/2").data["blobs"]
    assert blobs["plan"].startswith("aggregate revenue over order_line")
    assert "LEFT JOIN" in blobs["sql"]
