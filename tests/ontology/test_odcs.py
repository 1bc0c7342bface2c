"""An ontology, or a product's part of one, written as a data contract."""

import re
from contextlib import closing

import pytest

from apps.ontology.definition import Layer
from apps.ontology.odcs import to_odcs
from apps.ontology.overlay import overlay
from apps.warehouse.client import Warehouse
from tests.products.serving import content_of, measures
from tests.support.warehouses import run_sql

DEPOT = """
CREATE TABLE "Bay.North" (aisle text, "slot no" integer, "slot.no" integer UNIQUE, PRIMARY KEY ("slot no", aisle));
CREATE TABLE crate (
    id integer PRIMARY KEY, aisle text, slot integer, weight numeric(6, 2), packed date, state text, packer text,
    photo blob, FOREIGN KEY (slot, aisle) REFERENCES "Bay.North" ("slot no", aisle)
);
"""
METRICS = measures(weight="crate: sum(weight)")
CRATE = {"label": "Crate", "attributes": {"state": {"codes": {"S": "Sealed"}}, "packer": {"sensitive": True}}}


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    run_sql(url := f"sqlite:///{tmp_path_factory.mktemp('depot')}/depot", DEPOT)
    with closing(Warehouse(url)) as warehouse:
        return warehouse.catalogue(), warehouse.engine


@pytest.fixture(scope="module")
def contract(depot):
    layer = Layer(entities={"crate": CRATE}, metrics=METRICS | {"so_far": {"expr": "running_total(weight)"}})
    facts = overlay(depot[0], {"author": layer}, {}, depot[1]).facts
    return to_odcs("depot", "What is stored.", facts, version="2.0.0", status="active", owner="owner")


def named(items, key="name"):
    return {each[key]: each for each in items}


def referents(contract):
    """Each relationship's ends, looked up by id."""
    places = {
        f"schema/{table['id']}/properties/{column['id']}": f"{table['name']}/{column['name']}"
        for table in contract["schema"]
        for column in table["properties"]
    }
    assert len(places) == sum(len(table["properties"]) for table in contract["schema"])
    assert all(re.fullmatch(r"schema/[\w-]+/properties/[\w-]+", place, re.ASCII) for place in places)
    links = [link for table in contract["schema"] for link in table.get("relationships", [])]
    return [{places[start]: places[end] for start, end in zip(link["from"], link["to"], strict=True)} for link in links]


def test_a_contract_says_what_it_is_and_whose_and_names_no_server(contract):
    assert {key: value for key, value in contract.items() if key not in ("id", "schema", "customProperties")} == {
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "name": "depot",
        "version": "2.0.0",
        "status": "active",
        "description": {"purpose": "What is stored."},
        "team": {"members": [{"username": "owner", "role": "Owner"}]},
    }


def test_a_column_has_its_type_class_and_codes(contract):
    columns = named(named(contract["schema"])["crate"]["properties"])
    types = [columns[name].get("logicalType") for name in ("id", "weight", "packed", "state", "photo")]
    assert types == ["integer", "number", "date", "string", None]
    assert [name for name, column in columns.items() if column.get("classification") == "restricted"] == ["packer"]
    assert columns["state"]["customProperties"] == [{"property": "codes", "value": {"S": "Sealed"}}]


def test_a_composite_key_is_unique_only_as_a_whole(contract):
    bay = named(contract["schema"])["Bay.North"]
    found = {each["name"]: (each.get("primaryKeyPosition"), each.get("unique")) for each in bay["properties"]}
    assert found == {"aisle": (2, None), "slot no": (1, None), "slot.no": (None, True)}
    [rule] = bay["quality"]
    assert (rule["metric"], rule["arguments"], rule["mustBe"]) == (
        "duplicateValues",
        {"properties": ["slot no", "aisle"]},
        0,
    )


def test_a_metric_has_sql_where_sql_can_say_it(contract):
    metrics = named(named(contract["customProperties"], "property")["metrics"]["value"])
    assert {name: each.get("sql") for name, each in metrics.items()} == {"weight": "SUM(crate.weight)", "so_far": None}


def test_references_resolve_whatever_the_names_in_an_ontology_and_in_a_product(contract, depot):
    facts = content_of(*depot, {"crate": ["state"], "Bay.North": []}, METRICS).facts
    part = to_odcs("depot", "", facts, version="1", status="draft", owner=None)
    expected = [{"crate/slot": "Bay.North/slot no", "crate/aisle": "Bay.North/aisle"}]
    assert referents(contract) == referents(part) == expected
    assert "packer" not in named(named(part["schema"])["crate"]["properties"])
    assert part["id"] == contract["id"]
