"""Imported facts, from the file to a signed product's numbers."""

from decimal import Decimal
from pathlib import Path

import pytest

from apps.core.refusal import Refusal
from tests.products.serving import ontology, product, rows
from tests.support.cast import connect_as, define

HIRE = Path(__file__).with_name("dbt_hire")
SHOWN = {"rides": ["ridden_on"], "members": ["city"], "repairs": [], "bikes": ["kind"], "depots": ["town"]}
# As MetricFlow's own SQL gives them for this project on PostgreSQL.
TOTALS = {
    "takings": 66,
    "kept": 42,
    "long_takings": 54,
    "away_takings": 8,
    "unhoused_takings": 48,
    "void_takings": 8,
    "ride_count": 5,
    "electric": 2,
    "repair_cost": 10,
    "open_repairs": 1,
    "mean_fare": "13.2",
    "done_share": "0.6",
    "electric_share": "0.4",
    "margin": 56,
    "leeds_margin": 7,
}


@pytest.fixture
def take_in(people, new_warehouse):
    connect_as("main", new_warehouse((HIRE / "warehouse.sql").read_text()))

    def take_in(source, *texts):
        reply = people.admin.post("/ontologies/main/imports", source=source, files=[{"text": each} for each in texts])
        assert reply.http == 200, reply
        return reply.data

    return take_in


def numbers(reply):
    return [[Decimal(str(cell)) if str(cell)[0].isdigit() else cell for cell in row] for row in rows(reply)]


def test_a_product_on_a_dbt_project_gives_the_numbers_that_dbt_does(people, take_in):
    artifacts = [(HIRE / name).read_text() for name in ("catalog.json", "manifest.json")]
    assert not [each for each in take_in("dbt", *artifacts)["skipped"] if "does not fit" in each]
    define(product(SHOWN, [*TOTALS, "yearly_rise"]), sign=True)
    agent = people.new_agent("analyst", products=["p"])
    totals = agent.post("/products/p/query", metrics=list(TOTALS))
    assert dict(zip(TOTALS, numbers(totals)[0], strict=True)) == {name: Decimal(n) for name, n in TOTALS.items()}
    assert (totals.body["confidence"], totals.body["provenance"]["inference_method"]) == ("HIGH", "dbt_import")
    by_town = agent.post("/products/p/query", metrics=["takings"], dimensions=["depots.town"])
    assert numbers(by_town) == [["Leeds", 42], ["York", 24]]
    by_year = rows(agent.post("/products/p/query", metrics=["yearly_rise"], dimensions=["rides.ridden_on:year"]))
    assert by_year[:2] == [["2024-01-01", None], ["2025-01-01", "30.00"]]
    again = take_in("dbt", *artifacts)
    assert (again["added"], again["updated"], again["changed"]) == ([], [], [])


def test_a_log_adds_drafts_that_give_numbers_once_applied(people, take_in):
    define(ontology(entities={"members": {"key": ["id"]}}))
    query = "SELECT city, sum(fare) AS takings FROM rides r JOIN members m ON m.id = r.member_id GROUP BY 1"
    added = take_in("query_log", f"[7] LOG:  statement: {query}\n" * 2)["added"]
    assert added == ["join rides -> members (member_id = id)", "metric takings"]
    sales = product({"rides": [], "members": ["city"]}, ["takings"])
    with pytest.raises(Refusal):
        define(sales, sign=True)
    assert people.admin.post("/ontologies/main/reviews", act="apply", facts=added).http == 200
    define(sales, sign=True)
    agent = people.new_agent("analyst", products=["p"])
    reply = agent.post("/products/p/query", metrics=["takings"], dimensions=["members.city"])
    assert (numbers(reply), reply.body["confidence"]) == ([["Leeds", 10], ["York", 8], [None, 48]], "MEDIUM")
