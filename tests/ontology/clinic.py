"""A small ontology, `main`, that `owner` owns."""

from apps.ontology.definition import Layer, Proposal
from apps.ontology.intake import take_in
from tests.products.serving import measures, ontology
from tests.support.cast import OPERATOR, connect_as, define
from tests.support.warehouses import run_sql

SCHEMA = """
CREATE TABLE site (id integer PRIMARY KEY, city text);
CREATE TABLE visit (id integer PRIMARY KEY, site_id integer REFERENCES site, spare_id integer, fee integer);
INSERT INTO site VALUES (1, 'Leeds'), (2, 'York');
INSERT INTO visit VALUES (1, 1, 2, 5), (2, 2, 2, 7);
"""
FEES = measures(fees="visit: sum(fee)")
SPARE = {"from": "visit", "to": "site", "columns": {"spare_id": "id"}}
SPARE_ID = "join visit -> site (spare_id = id)"


def open_clinic(folder):
    run_sql(url := f"sqlite:///{folder}/clinic", SCHEMA)
    connect_as("main", url)
    define(ontology(FEES, owner="owner"))
    return url


def propose(source, replace=False, **layer):
    return take_in(OPERATOR, "main", source, Proposal(Layer.model_validate(layer)), replace=replace)


def listed(people, **search):
    return {fact["id"]: fact for fact in people.admin.get("/ontologies/main/facts", **search).data["facts"]}


def states(people, **search):
    return {name: fact["provenance"]["validation_state"] for name, fact in listed(people, **search).items()}


def digest(people):
    return people.admin.get("/trust/ontology/main").data["digest"]
