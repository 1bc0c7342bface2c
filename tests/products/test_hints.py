"""What an empty read offers instead, and what a row rule keeps from every other way in."""

import pytest

from tests.products.serving import measures, product, rows, serve, where
from tests.support.cast import define
from tests.support.warehouses import run_sql

SHOP = """
CREATE TABLE buyer (id integer PRIMARY KEY, town text, email text);
CREATE TABLE bill (
    id integer PRIMARY KEY, buyer_id integer REFERENCES buyer, land text, status text, tier text, fee integer
);
CREATE TABLE remark (bill_id integer REFERENCES bill, body text);
CREATE TABLE holiday (day date);
CREATE VIEW every_bill AS SELECT * FROM bill;
INSERT INTO buyer VALUES (1, 'Recife', 'one@example.org'), (2, 'Lyon', 'two@example.org');
INSERT INTO bill VALUES (1, 1, 'BR', 'paid', 'G', 5), (2, 2, 'FR', 'refunded', 'S', 7),
    (3, 1, 'BR', 'part paid', 'G', 1);
"""
SHOWN = {"bill": ["status", "tier"], "buyer": ["town", "email"]}
METRICS = measures(fees="bill: sum(fee)")
CODES = {"entities": {"bill": {"attributes": {"tier": {"codes": {"G": "Gold", "S": "Silver"}}}}}}
RULE = {"row_rules": [{"attribute": "bill.land", "equals": "end_user.land"}]}
BRAZIL, FRANCE = {"id": "u1", "land": "BR"}, {"id": "u2", "land": "FR"}


@pytest.fixture
def url(new_warehouse):
    return new_warehouse(SHOP)


def hints(ask, attribute, value, op="eq", **more):
    reply = ask(metrics=["fees"], filters=[where(attribute, op, value)], **more)
    assert reply.status == "empty", reply
    return " ".join(reply.body["hints"])


def test_a_value_that_matches_nothing_is_empty_with_the_nearest_first(people, url):
    ask = serve(people, url, SHOWN, METRICS, CODES)
    assert "No bill.status is 'Paid'. Near values: 'paid', 'part paid'." in hints(ask, "bill.status", "Paid")
    assert "Near values: 'refunded'." in hints(ask, "bill.status", ["refunedd"], "in")
    assert "Near values: 'Lyon'." in hints(ask, "buyer.town", "LYO", "contains")
    assert "Near values: 'G' (Gold)." in hints(ask, "bill.tier", "gold")
    assert "Its values are 'Lyon', 'Recife'." in hints(ask, "buyer.town", "Oslo'%")
    assert "example.org" not in hints(ask, "buyer.email", "One@example.org")
    both = ask(metrics=["fees"], filters=[where("bill.status", "eq", "paid"), where("buyer.town", "eq", "Lyon")])
    assert (both.status, "values" in both.body["hints"][0]) == ("empty", False)


def test_the_value_that_was_meant_is_found_among_thousands_and_the_hint_is_recorded(people, url):
    run_sql(url, "INSERT INTO buyer (id, town) VALUES " + ", ".join(f"({n}, 'Ab{n}')" for n in range(10, 3000)))
    reply = serve(people, url, SHOWN, METRICS)(metrics=["fees"], filters=[where("buyer.town", "eq", "Resife")])
    assert "Near values: 'Recife'." in reply.body["hints"][0]
    assert "Recife" in people.admin.get(f"/turns/{reply.data['turn']}/steps/1").data["blobs"]["hints"]


def test_a_hint_offers_only_the_end_users_own_rows(people, url):
    ask = serve(people, url, SHOWN, METRICS, **RULE)
    assert "'refunded'" in hints(ask, "bill.status", "Refunded", end_user=FRANCE)
    assert "'refunded'" not in hints(ask, "bill.status", "Refunded", end_user=BRAZIL)
    assert hints(ask, "buyer.town", "Lyon", end_user=BRAZIL).endswith("Its values are 'Recife'.")


def test_a_rule_takes_its_value_from_the_turn_and_a_receipt_serves_only_that_end_user(people, url):
    ask = serve(people, url, SHOWN, METRICS, **RULE)
    assert people.agent.get("/products/p").data["end_user"] == ["land"]
    assert ask(metrics=["fees"], end_user={"id": "u1"}).code == "end_user_required"
    turn = people.agent.post("/turns", question="?", end_user=BRAZIL).data["turn"]
    read = ask(metrics=["fees"], turn=turn, end_user=BRAZIL | {"land": "FR"})
    assert rows(read) == [[6]]
    for end_user, code in [(BRAZIL, None), (FRANCE, "wrong_end_user"), (BRAZIL | {"land": "FR"}, "wrong_end_user")]:
        sources = [{"receipt": read.data["receipt"]["id"]}]
        assert people.agent.post("/check", question="?", answer="6", sources=sources, end_user=end_user).code == code


def test_an_agents_own_sql_cannot_reach_ruled_rows_by_a_child_a_view_another_ontology_or_an_unsigned_edit(people, url):
    def codes():
        tables = ("bill", "buyer", "remark", "every_bill", "holiday")
        asked = [(name, f"select count(*) from {table}") for name in ("main", "twin") for table in tables]
        return [agent.post("/sql", ontology=name, sql=sql, end_user=BRAZIL).code for name, sql in asked]

    serve(people, url, SHOWN, METRICS, **RULE)
    people.admin.post("/connections", name="twin", url=url)
    agent = people.new_agent("both", products=["p"], sql=["main", "twin"])
    assert codes() == [*["out_of_scope"] * 4, None] * 2
    people.admin.post("/ontologies/main/reviews", act="draft", facts=["join remark -> bill (bill_id = id)"])
    people.admin.post("/trust/ontology/main/sign")
    people.admin.post("/definitions", text="{kind: product, name: p, ontology: main, entities: {bill: []}}")
    assert codes() == [*["out_of_scope"] * 4, None] * 2
    people.admin.post("/trust/product/p/sign")
    assert codes() == [None] * 10


def test_a_receipt_from_before_a_rule_cannot_be_cited_under_it(people, url):
    serve(people, url, SHOWN, METRICS)
    agent = people.new_agent("both", products=["p"], sql=["main"])
    reads = [
        agent.post("/products/p/query", metrics=["fees"]),
        agent.post("/sql", ontology="main", sql="select fee from bill"),
    ]

    def codes():
        cited = ({"receipt": read.data["receipt"]["id"]} for read in reads)
        return [agent.post("/check", question="?", answer="9", sources=[each], end_user=BRAZIL).code for each in cited]

    assert codes() == [None, None]
    define(product(SHOWN, METRICS, **RULE), sign=True)
    assert codes() == ["not_granted", "not_granted"]
