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
        **dict.fromkeys(["site", "host"], "fk_constraint"),
        **dict.fromkeys(["visit", "township_zone", "fees"], "manually_authored"),
    }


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
    ],
)
def test_a_fact_that_does_not_fit_is_refused_with_the_fix(clinic, document, words):
    with pytest.raises(Refusal, match=words):
        define(document)


def test_connecting_again_keeps_authored_facts_and_refuses_a_catalogue_that_they_do_not_fit(people, clinic):
    define(ontology(measures(fees="visit: sum(fee)")))
    run_sql(clinic, "CREATE TABLE later (id integer)")
    connect_as("main", clinic)
    assert {"later", "fees"} <= methods(people).keys()
    run_sql(clinic, "ALTER TABLE visit DROP COLUMN fee; DROP TABLE later")
    reply = people.admin.post("/connections", name="main", url=clinic)
    assert (reply.http, reply.code) == (409, "invalid_metric")
    assert "metrics.fees.expr no longer fits" in reply.message
    assert "later" in methods(people)
