"""Authored facts, laid over the catalogue's."""

import pytest

from apps.core.refusal import Refusal
from tests.products.serving import measures, ontology
from tests.support.cast import connect_as, define
from tests.support.warehouses import run_sql

CLINIC = """
CREATE TABLE site (id integer PRIMARY KEY, city text, zone text);
CREATE TABLE visit (id integer, site_id integer REFERENCES site, township text, zone text, fee integer);
"""
AT_SITE = {"from": "visit", "to": "site", "columns": {"site_id": "id"}}
NEARBY = {"from": "visit", "to": "site", "columns": {"zone": "zone", "township": "city"}}


@pytest.fixture
def clinic(people, tmp_path):
    run_sql(url := f"sqlite:///{tmp_path}/clinic", CLINIC)
    connect_as("main", url)
    return url


def methods(people):
    described = people.admin.get("/ontologies/main").data
    return {
        fact.get("role", name): fact["provenance"]["inference_method"]
        for facts in described.values()
        for name, fact in facts.items()
    }


def test_what_the_catalogue_declares_stays_its_own_when_restated_and_the_rest_is_authored(people, clinic):
    assert methods(people) == dict.fromkeys(["site", "visit", "site_id"], "fk_constraint")
    entities = {"site": {"key": ["id"], "label": "Site"}, "visit": {"key": ["id"]}}
    define(ontology(measures(fees="visit: sum(fee)"), entities=entities, joins=[AT_SITE | {"role": "host"}, NEARBY]))
    assert methods(people) == {
        **dict.fromkeys(["site", "visit", "host"], "fk_constraint"),
        **dict.fromkeys(["township_zone", "fees"], "manually_authored"),
    }
    keys = people.admin.get("/ontologies/main/facts", kind="key").data["facts"]
    assert [(each["id"], each["provenance"]["inference_method"]) for each in keys] == [
        ("key site", "fk_constraint"),
        ("key visit", "manually_authored"),
    ]


def test_a_document_replaces_the_earlier_one(people, clinic):
    define(ontology(joins=[NEARBY]))
    define(ontology())
    assert methods(people).keys() == {"site", "visit", "site_id"}


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (ontology() | {"name": "mian"}, "assay connect mian .* or use main"),
        (ontology(entities={"sites": {}}), "Did you mean site"),
        (ontology(entities={"site": {"key": ["ids"]}}), "Did you mean id"),
        (ontology(joins=[AT_SITE | {"columns": {"site": "id"}}]), "Did you mean site_id"),
        (ontology(joins=[AT_SITE | {"role": "a@b"}]), "cannot hold @"),
        (ontology(joins=[NEARBY | {"role": "a"}, NEARBY | {"role": "b"}]), r"also at joins\[0\]"),
        (ontology(measures(fees="visits: sum(fee)")), "Did you mean visit"),
        (ontology({"-fees": {"entity": "visit", "expr": "sum(fee)"}}), "cannot start with -"),
        (ontology(entities={"site": {"attributes": {"cty": {"label": "City"}}}}), "Did you mean city"),
        (ontology(terms={"town": {"about": ["site.cty"]}}), "Did you mean site.city"),
        (ontology(validation_states={"entity sit": "draft"}), "Did you mean entity site"),
    ],
)
def test_a_fact_that_does_not_fit_is_refused_with_the_fix(clinic, document, words):
    with pytest.raises(Refusal, match=words):
        define(document)


def test_a_refresh_shows_what_differs_and_keeps_an_authored_fact_that_no_longer_fits(people, clinic):
    facts = ontology(measures(fees="visit: sum(fee)", visits="visit: count(*)"))
    define(facts)
    run_sql(clinic, "ALTER TABLE visit RENAME COLUMN fee TO price; CREATE TABLE later (id integer)")
    preview = people.admin.post("/ontologies/main/refresh", dry_run=True).data
    assert [(each["change"], each["fact"]) for each in preview["diff"]] == [
        ("added", "entity later"),
        ("removed", "attribute visit.fee"),
        ("added", "attribute visit.price"),
    ]
    assert "later" not in methods(people)
    assert people.admin.post("/ontologies/main/refresh").data == preview
    assert "no attribute 'fee'" in preview["misfits"]["metric fees"]
    assert {"later", "visits"} <= methods(people).keys()
    assert "fees" not in methods(people)
    define(facts)
    run_sql(clinic, "ALTER TABLE visit RENAME COLUMN price TO fee")
    assert connect_as("main", clinic).misfits == {}
    assert "fees" in methods(people)


def test_a_tag_outlasts_the_sample_that_earned_it_and_only_an_author_lifts_it(people, clinic):
    def is_sensitive():
        return people.admin.get("/ontologies/main").data["entities"]["site"]["attributes"]["zone"]["sensitive"]

    run_sql(clinic, "INSERT INTO site VALUES (1, 'Leeds', 'a@example.org'), (2, 'York', 'b@example.org')")
    connect_as("main", clinic)
    run_sql(clinic, "UPDATE site SET zone = 'north'")
    connect_as("main", clinic)
    lifted = {"entities": {"site": {"attributes": {"zone": {"sensitive": False}}}}}
    define(ontology(inferred={"dbt": lifted}))
    assert is_sensitive()
    define(ontology(**lifted))
    assert not is_sensitive()


def test_a_sensitive_column_that_is_renamed_stays_tagged(people, clinic):
    define(ontology(entities={"visit": {"attributes": {"township": {"sensitive": True}}}}))
    run_sql(clinic, "ALTER TABLE visit RENAME COLUMN township TO place; ALTER TABLE visit ADD COLUMN stars integer")
    connect_as("main", clinic)
    attributes = people.admin.get("/ontologies/main").data["entities"]["visit"]["attributes"]
    assert [name for name, each in attributes.items() if each["sensitive"]] == ["place"]


def test_a_view_takes_the_tag_of_a_column_that_it_could_show_until_an_author_lifts_it(people, postgres):
    def tagged():
        return [
            each["name"]
            for each in people.admin.get("/ontologies/main/facts", kind="sensitive").data["facts"]
            if each["value"]
        ]

    views = """
    CREATE VIEW plain AS SELECT id, zone FROM site; CREATE VIEW safe AS SELECT id AS n FROM site;
    CREATE VIEW veiled AS SELECT id, upper(zone) AS area FROM plain;
    """
    connect_as("main", postgres.database(CLINIC + views))
    site = {"site": {"attributes": {"zone": {"sensitive": True}}}}
    define(ontology(entities=site))
    assert tagged() == ["plain.zone", "site.zone", "veiled.area"]
    define(ontology(entities=site | {"plain": {"attributes": {"zone": {"sensitive": False}}}}))
    assert tagged() == ["site.zone"]
