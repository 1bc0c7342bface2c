"""`compute` as a step of a turn, and what a read keeps for tracing figures."""

import json

import pytest

from apps.evidence.verifier import verify
from tests.products.serving import measures, product, rows, serve, where
from tests.support.browser import signed_in, words
from tests.support.cast import BY_CHANNEL, define

BILLS = """
CREATE TABLE bill (id integer PRIMARY KEY, land text, tier integer, fee integer, day date, sent timestamp,
    paid timestamptz);
INSERT INTO bill VALUES (1, 'BR', 710, 5300, '2025-01-31', '2025-01-31 23:00:00', '2025-01-31 23:00:00+00:00'),
    (2, 'FR', 720, 7100, '2025-02-01', '2025-02-01 00:00:00', '2025-02-01 09:00:00+00:00'),
    (3, 'BR', 710, 1900, NULL, NULL, NULL);
"""
COLUMNS = ["id", "land", "tier", "fee", "day", "sent", "paid"]
SHOWN, METRICS = {"bill": COLUMNS}, measures(fees="bill: sum(fee)", usual="bill: avg(fee)")
CODES = {"entities": {"bill": {"attributes": {"tier": {"codes": {"710": "Gold", "720": "Silver", "730": "Bronze"}}}}}}
RULE = {"row_rules": [{"attribute": "bill.land", "equals": "end_user.land"}]}
BY_LAND = {"metrics": ["fees"], "dimensions": ["bill.land"]}
BRAZIL = {"id": "u1", "land": "BR"}


@pytest.fixture
def url(new_warehouse):
    return new_warehouse(BILLS)


def receipt(reply):
    assert reply.status in ("success", "empty"), reply
    return reply.data["receipt"]["id"]


def compute(agent, operation, read, **more):
    return agent.post("/compute", operation=operation, receipt=receipt(read), **more)


def cite(agent, read, answer="Done.", **more):
    return agent.post("/check", question="What was billed?", answer=answer, sources=[receipt(read)], **more)


def classes(reply):
    return [figure["class"] for figure in reply.data["figures"]]


def test_a_computed_figure_is_receipted_and_its_step_is_shown(cast):
    turn = cast.agent.post("/turns", question="What is our revenue?").data["turn"]
    read = cast.agent.post("/products/sales/query", turn=turn, **BY_CHANNEL)
    total = compute(cast.agent, "sum", read, turn=turn)
    assert rows(total) == rows(cast.agent.post("/products/sales/query", metrics=["revenue"]))
    assert (total.data["receipt"]["operation"], total.data["receipt"]["inputs"]) == ("sum", [receipt(read)])
    assert total.body["confidence"] == read.body["confidence"]
    answer = cast.agent.post(f"/turns/{turn}/answer", answer=f"Revenue was {rows(total)[0][0]} in all.")
    assert classes(answer) == ["receipted"]
    assert "Computed 1 row from earlier results: sum" in words(signed_in("owner").get(f"/turns/{turn}"))


def test_what_a_read_says_of_itself_is_obeyed(people, url):
    ask = serve(people, url, SHOWN, METRICS)
    assert compute(people.agent, "sum", ask(**BY_LAND | {"metrics": ["usual"]})).code == "not_additive"
    kept = compute(people.agent, "filter", ask(**BY_LAND, limit=1), filters=[where("fees", "gt", 0)])
    assert compute(people.agent, "sum", kept).code == "truncated_result"


def test_a_filter_keeps_the_rows_that_the_warehouse_would(people, url):
    ask = serve(people, url, SHOWN, METRICS)
    every = {"entity": "bill", "attributes": COLUMNS, "order": ["id"]}
    read = ask(**every)
    for name, op, value in [
        ("fee", "between", [1900, "5300"]),
        ("land", "contains", "R"),
        ("land", "not_in", ["FR"]),
        ("day", "ne", "2025-01-31"),
        ("day", "is_null", None),
        ("sent", "lte", "2025-01-31"),
        ("sent", "eq", "2025-01-31"),
        ("sent", "not_in", ["2025-01-31", "2025-03-01"]),
        ("paid", "gt", "2025-02-01T00:00:00+01:00"),
    ]:
        wanted = rows(ask(**every, filters=[where(f"bill.{name}", op, value)]))
        assert rows(compute(people.agent, "filter", read, filters=[where(name, op, value)])) == wanted != []
    for bad in (where("paid", "gt", "2025-02-01"), where("fee", "eq", "x"), where("fee", "contains", "1")):
        assert compute(people.agent, "filter", read, filters=[bad]).code == "invalid_filter"


def test_a_computed_result_is_as_closed_as_the_reads_behind_it(people, url):
    read = serve(people, url, SHOWN, METRICS, **RULE)(**BY_LAND, end_user=BRAZIL)
    agent, moved = people.agent, BRAZIL | {"land": "FR"}
    total = compute(agent, "sum", compute(agent, "rank", read, end_user=BRAZIL), column="fees", end_user=BRAZIL)
    assert cite(agent, total, end_user=BRAZIL).status == "success"
    for end_user in (None, moved, BRAZIL | {"id": "u2"}):
        assert cite(agent, total, end_user=end_user).code == "wrong_end_user"
        assert compute(agent, "count", total, end_user=end_user).code == "wrong_end_user"
    assert compute(people.new_agent("other", products=["p"]), "count", total, end_user=BRAZIL).code == "unknown_receipt"
    people.admin.delete("/agents/analyst/products/p")
    assert cite(agent, total, end_user=BRAZIL).code == compute(agent, "count", total, end_user=BRAZIL).code
    assert cite(agent, total, end_user=BRAZIL).code == "not_granted"


def test_a_rule_added_later_closes_what_was_computed_before_it(people, url):
    read = serve(people, url, SHOWN, METRICS)(**BY_LAND)
    total = compute(people.agent, "sum", read)
    define(product(SHOWN, METRICS, **RULE), sign=True)
    assert cite(people.agent, total, end_user=BRAZIL).code == "not_granted"


def test_bundles_hold_everything_behind_a_computed_result_and_the_lane_follows_it(people, url):
    serve(people, url, SHOWN, METRICS)
    agent = people.new_agent("both", products=["p"], sql=["main"])
    own = agent.post("/sql", ontology="main", sql="select land, count(*) as bills from bill group by 1")
    read = agent.post("/products/p/query", **BY_LAND)
    joined = compute(agent, "join", read, other=receipt(own), by=["bill.land"], other_by=["land"])
    total = compute(agent, "sum", joined, column="bills")
    turn = agent.post("/turns", question="How many bills?").data["turn"]
    compute(agent, "count", total, turn=turn)
    for last in (total, cite(agent, total), agent.post(f"/turns/{turn}/answer", answer="Done.")):
        bundle = people.owner.get(f"/turns/{last.data['turn']}/evidence")
        held = [json.loads(blob["text"])["rows"] for blob in bundle.body["blobs"].values() if '"rows"' in blob["text"]]
        assert all(rows(each) in held for each in (own, read, joined, total))
        assert verify(bundle.raw).summary()
        assert people.owner.get(f"/turns/{last.data['turn']}").data["lane"] == "mixed"


def test_a_chain_of_computations_is_bounded(cast, monkeypatch):
    monkeypatch.setattr("apps.turns.tools.computing.MAX_BEHIND", 2)
    read = cast.agent.post("/products/sales/query", **BY_CHANNEL)
    assert compute(cast.agent, "sum", compute(cast.agent, "sum", compute(cast.agent, "sum", read))).code == "too_large"


def test_what_a_request_held_is_literal_and_a_code_is_declared(people, url):
    ask = serve(people, url, SHOWN, METRICS, CODES)
    agent = people.new_agent("both", products=["p"], sql=["main"])
    query = {"metrics": ["fees"], "dimensions": ["bill.tier"], "filters": [where("bill.fee", "gt", 1234)]}
    read = agent.post("/products/p/query", **query, limit=47)
    own = agent.post("/sql", ontology="main", sql="select tier, fee from bill where fee > 1234 order by 2 limit 47")
    answer = "I kept those above 1,234, and asked for at most 47. Bronze is stored as 730, and has none."
    for each in (read, own, compute(agent, "rank", read, column="fees")):
        assert classes(cite(agent, each, answer)) == ["literal", "literal", "declared"]
        assert [word for word in (b"Bronze", b"literals") if word in each.raw] == []
    assert classes(cite(people.agent, ask(**query), "I asked for at most 1,000.")) == ["unreceipted"]
