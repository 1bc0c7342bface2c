"""What a reply says of the facts behind it, and which changes unseat a signature."""

import pytest

from apps.products.models import Product
from tests.products.serving import measures, ontology, product, rows, serve, where
from tests.support.cast import connect_as, define
from tests.support.warehouses import run_sql

CLINIC = """
CREATE TABLE site (id integer PRIMARY KEY, city text, phone text);
CREATE TABLE visit (site_id integer REFERENCES site, spare_id integer, fee integer);
CREATE TABLE note (body text);
INSERT INTO site VALUES (1, 'Leeds', NULL), (2, 'York', NULL);
INSERT INTO visit VALUES (1, 2, 5);
"""
SHOWN = {"site": ["city"], "visit": []}
METRICS = measures(fees="visit: sum(fee)")
AT_SITE = {"from": "visit", "to": "site", "columns": {"site_id": "id"}}
SPARE = {"from": "visit", "to": "site", "columns": {"spare_id": "id"}}
BY_CITY = {"metrics": ["fees"], "dimensions": ["site.city"]}
GUESSED, CONFIRMED = {"inference_method": "llm_suggested"}, {"validation_state": "confirmed"}


@pytest.fixture
def url(tmp_path):
    run_sql(url := f"sqlite:///{tmp_path}/clinic", CLINIC)
    return url


def signal(reply):
    carried = {key: reply.body[key] for key in ("confidence", "provenance")}
    assert {key: reply.data["receipt"][key] for key in carried} == carried
    return carried["confidence"], carried["provenance"]["inference_method"], carried["provenance"]["validation_state"]


@pytest.mark.parametrize("facts", [{"joins": [AT_SITE | GUESSED]}, {"entities": {"site": GUESSED}}])
def test_a_reply_and_its_receipt_carry_the_signal_of_the_weakest_fact_that_was_used(people, url, facts):
    ask = serve(people, url, SHOWN, METRICS, facts)
    assert signal(ask(metrics=["fees"])) == ("HIGH", "fk_constraint", "applied")
    assert signal(ask(**BY_CITY)) == ("MEDIUM", "llm_suggested", "applied")
    assert signal(ask(metrics=["fees"], filters=[where("site.city", "eq", "Hull")]))[0] == "MEDIUM"


def test_signing_confirms_no_fact_and_confirming_one_moves_no_digest(people, url):
    ask = serve(people, url, SHOWN, {"fees": METRICS["fees"] | GUESSED})
    assert signal(ask(**BY_CITY)) == ("MEDIUM", "llm_suggested", "applied")
    outcomes = define(ontology({"fees": METRICS["fees"] | GUESSED | CONFIRMED}))
    assert [(each.kind, each.state) for each in outcomes] == [("ontology", "trusted")]
    assert signal(ask(**BY_CITY))[0] == "HIGH"


def test_a_draft_join_is_not_used_until_it_is_applied(people, url):
    ask = serve(people, url, SHOWN, METRICS, {"joins": [SPARE | {"validation_state": "draft"}]})
    assert rows(ask(**BY_CITY)) == [["Leeds", 5]]
    assert ask(metrics=["fees"], dimensions=["site@spare_id.city"]).code == "unknown_member"
    define(ontology(METRICS, joins=[SPARE]), product(SHOWN, METRICS), sign=True)
    assert ask(**BY_CITY).code == "ambiguous_path"


def test_a_change_to_what_the_product_does_not_read_moves_nothing(people, url):
    ask, digest = serve(people, url, SHOWN, METRICS), Product.objects.get().digest
    entities = {"note": {"label": "Notes"}, "site": {"attributes": {"phone": {"label": "Phone"}}}}
    define(ontology(METRICS | measures(visits="visit: count(*)"), entities=entities, joins=[AT_SITE]))
    run_sql(url, "ALTER TABLE visit ADD COLUMN mood text; CREATE TABLE later (id integer)")
    assert connect_as("main", url).changed == ["ontology main"]
    assert (Product.objects.get().digest, rows(ask(**BY_CITY))) == (digest, [["Leeds", 5]])


@pytest.mark.parametrize(
    "edit",
    [
        ontology(measures(fees="visit: sum(fee * 2)")),
        ontology({"fees": METRICS["fees"] | {"validation_state": "draft"}}),
        ontology({}),
        ontology(METRICS, joins=[SPARE]),
        ontology(METRICS, entities={"site": {"attributes": {"city": {"synonyms": ["town"]}}}}),
        product(SHOWN | {"site": ["city", "phone"]}, METRICS),
        product(SHOWN, METRICS, time_zone="Asia/Tokyo"),
    ],
)
def test_a_change_to_what_the_product_reads_stops_it_being_served_until_it_is_undone(people, url, edit):
    ask = serve(people, url, SHOWN, METRICS)
    define(edit)
    reply = ask(**BY_CITY)
    assert (reply.http, reply.code) == (409, "not_trusted")
    define(ontology(METRICS), product(SHOWN, METRICS))
    assert rows(ask(**BY_CITY)) == [["Leeds", 5]]


def test_a_description_lists_only_what_is_shown_and_how_each_metric_can_be_grouped(people, url):
    serve(people, url, SHOWN | {"visit": ["fee"]}, METRICS | measures(sites="site: count(distinct city)"))
    described = people.agent.get("/products/p").data
    assert [each["name"] for each in described["dimensions"]] == ["site.city", "visit.fee"]
    assert [(each["name"], each["additive"], each["group_by"]) for each in described["metrics"]] == [
        ("fees", True, ["site", "visit"]),
        ("sites", False, ["site"]),
    ]
