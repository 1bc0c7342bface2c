"""A product made of signed products."""

import pytest

from apps.core.refusal import Refusal
from tests.ontology.clinic import FEES, open_clinic
from tests.products.serving import measures, ontology, product, rows
from tests.support.cast import define

FACTS = ontology(FEES | measures(sites="site: count(*)"))
VISITS = product({"visit": []}, ["fees"], name="visits")
SITES = product({"site": ["city"]}, ["sites"], name="sites")
ALL = product({}, name="all", composed_of=["visits", "sites"])


@pytest.fixture(autouse=True)
def clinic(people, tmp_path):
    open_clinic(tmp_path)


def trust(people, name="all"):
    return people.admin.get(f"/trust/product/{name}").data


def test_it_serves_what_its_members_show_and_carries_their_digests(people):
    define(ALL, VISITS, SITES, FACTS, sign=True)
    reply = people.new_agent("a", products=["all"]).post(
        "/products/all/query", metrics=["fees", "sites"], dimensions=["site.city"]
    )
    assert rows(reply) == [["Leeds", 5, 1], ["York", 7, 1]]
    signed = people.admin.get("/trust/product/all/history").data["versions"][0]["content"]
    assert signed["members"] == {name: trust(people, name)["digest"] for name in ("sites", "visits")}


def test_an_unsigned_member_blocks_it_by_name(people):
    define(FACTS, VISITS, sign=True)
    define(SITES, ALL)
    assert "the product sites is unsigned" in people.admin.post("/trust/product/all/sign").message


def test_it_reads_changed_when_a_member_is_edited_or_signed_again_and_so_does_one_made_of_it(people):
    top = product({}, name="a_top", composed_of=["all"])
    for _ in range(2):
        assert {each.state for each in define(top, ALL, VISITS, SITES, FACTS, sign=True)} == {"trusted"}
    define(VISITS | {"entities": {"visit": ["fee"]}})
    assert (trust(people)["state"], "members.visits" in trust(people)["drift"]) == ("changed", True)
    define(VISITS)
    assert trust(people)["state"] == "trusted"
    outcomes = define(VISITS, sign=True)
    assert {each.name: each.state for each in outcomes} == {"visits": "trusted", "all": "changed", "a_top": "changed"}
    assert trust(people)["drift"] == ["product visits was signed again"]
    assert people.new_agent("a", products=["all"]).post("/products/all/query", metrics=["fees"]).code == "not_trusted"


def test_a_members_row_rule_holds_over_the_whole_of_it(people):
    define(
        FACTS, ALL, VISITS, SITES | {"row_rules": [{"attribute": "site.city", "equals": "end_user.city"}]}, sign=True
    )
    agent = people.new_agent("a", products=["all"])
    assert agent.post("/products/all/query", metrics=["fees"]).code == "end_user_required"
    assert rows(agent.post("/products/all/query", metrics=["fees"], end_user={"id": "u", "city": "York"})) == [[7]]


def test_a_circle_or_members_in_different_time_zones_are_refused(people):
    with pytest.raises(Refusal, match="built from itself"):
        define(FACTS, ALL, SITES, VISITS | {"composed_of": ["all"]})
    define(FACTS, ALL, SITES, VISITS)
    with pytest.raises(Refusal, match="built from itself"):
        define(VISITS | {"composed_of": ["all"]})
    with pytest.raises(Refusal, match="its member sites has another time_zone"):
        define(ALL, VISITS | {"time_zone": "Asia/Tokyo"}, sign=True)
