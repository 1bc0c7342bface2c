"""Describing an entity or a metric, and resolving a join, each with its signal."""

import pytest

from tests.ontology.clinic import FEES, SPARE, SPARE_ID, open_clinic, propose
from tests.products.serving import measures, ontology, product
from tests.support.cast import define

METRICS = {
    "fees": FEES["fees"] | {"synonyms": ["takings"]},
    **measures(visits="visit: count(*)"),
    "mean_fee": {"expr": "fees / visits"},
}
TOPICS = {"terms": {"takings": {"about": ["fees", "visit.spare_id"]}, "spare": {"about": ["visit.spare_id"]}}}


@pytest.fixture
def agent(people, tmp_path):
    open_clinic(tmp_path)
    define(ontology(METRICS, **TOPICS))
    propose("model", joins=[SPARE | {"model": "m-1"}], entities={"site": {"description": "A clinic.", "model": "m-1"}})
    people.owner.post("/ontologies/main/reviews", act="apply", facts=[SPARE_ID, "description site"])
    define(product({"site": ["city"], "visit": []}, ["fees", "mean_fee"]), sign=True)
    return people.new_agent("analyst", products=["p"])


def test_a_medium_reply_names_the_fact_to_confirm_and_confirming_it_gives_high(people, agent):
    def ask(role):
        return agent.post("/products/p/query", metrics=["fees"], dimensions=[f"site@{role}.city"]).body

    assert (ask("site_id")["confidence"], ask("site_id")["hints"]) == ("HIGH", [])
    reply = ask("spare_id")
    assert (reply["confidence"], reply["provenance"]["model"]) == ("MEDIUM", "m-1")
    assert f"assay ontology review main confirm '{SPARE_ID}'" in reply["hints"][0]
    people.owner.post("/ontologies/main/reviews", act="confirm", facts=reply["data"]["receipt"]["unconfirmed"])
    assert (ask("spare_id")["confidence"], ask("spare_id")["hints"]) == ("HIGH", [])


def test_an_entity_is_described_as_far_as_the_product_shows_it(agent):
    site = agent.get("/entity", name="site")
    assert (site.data["description"], site.body["confidence"]) == ("A clinic.", "MEDIUM")
    assert [each["name"] for each in site.data["attributes"]] == ["city"]
    assert [(each["role"], each["cardinality"], each["confidence"]) for each in site.data["joins"]] == [
        ("site_id", "1:N", "HIGH"),
        ("spare_id", "1:N", "MEDIUM"),
    ]
    assert agent.get("/entity", name="sites", product="p").suggestions[0] == "site"
    assert agent.get("/entity", name="site", ontology="main").code == "not_granted"


def test_a_formula_is_described_with_its_parts_which_stay_out_of_reach_unless_listed(agent):
    described = agent.get("/metric", name="mean_fee").data
    assert described["definitions"] == {
        "fees": "sum(fee) over visit",
        "mean_fee": "fees / visits",
        "visits": "count(*) over visit",
    }
    assert (described["additive"], described["group_by"]) == (False, ["site"])
    assert agent.get("/metric", name="visits").code == "unknown_member"
    assert agent.post("/products/p/query", metrics=["visits"]).code == "unknown_member"


def test_a_synonym_leads_to_its_metric_and_a_term_comes_with_just_what_it_is_about_here(agent):
    assert agent.post("/products/p/query", metrics=["Takings"]).suggestions == ["fees"]
    assert [(each["name"], each["about"]) for each in agent.get("/products/p").data["terms"]] == [("takings", ["fees"])]


def test_a_join_resolves_to_each_path_with_a_spelling_that_works_in_a_product_or_an_ontology(people, agent):
    with_sql = people.new_agent("writer", sql=["main"])
    for caller in (agent, with_sql):
        paths = caller.get("/join", source="visit", target="site").data["paths"]
        assert [(each["spelling"], each["confidence"], each["joins"][0]["columns"]) for each in paths] == [
            ("site@site_id", "HIGH", {"site_id": "id"}),
            ("site@spare_id", "MEDIUM", {"spare_id": "id"}),
        ]
    back = agent.get("/join", source="site", target="visit@site_id")
    assert (back.body["confidence"], [each["keeps_grain"] for each in back.data["paths"]]) == ("HIGH", [False])
    assert "No join leads" in agent.get("/join", source="site", target="site").message
