"""Another tool's Ossie file, read as facts."""

import json
from contextlib import closing

import pytest
import yaml

from apps.core.refusal import Refusal
from apps.ontology.ossie import from_ossie
from apps.ontology.overlay import overlay
from apps.warehouse.client import Warehouse
from tests.products.serving import product, rows
from tests.support.cast import connect_as, define
from tests.support.warehouses import run_sql

FERRY = """
CREATE TABLE port (code text, town text, berths integer);
CREATE TABLE sailing (ship text, day date, origin text, destination text, seats integer);
CREATE TABLE "Ticket" (id integer, ship text, day date, "Fare" numeric(8, 2), rebate numeric(8, 2), class text);
INSERT INTO port VALUES ('A', 'Aby', 2), ('B', 'Brim', 1);
INSERT INTO sailing VALUES
    ('Tern', '2024-05-01', 'A', 'B', 10), ('Tern', '2024-05-02', 'B', 'A', 10), ('Skua', '2024-05-01', 'A', 'B', 30);
INSERT INTO "Ticket" VALUES
    (1, 'Tern', '2024-05-01', 20, 2, 'deck'), (2, 'Tern', '2024-05-01', 30, NULL, 'cabin'),
    (3, 'Tern', '2024-05-02', 25, 5, 'deck'), (4, 'Skua', '2024-05-01', 40, 0, 'deck');
"""


def sql(text, dialect="ANSI_SQL"):
    return {"dialects": [{"dialect": dialect, "expression": text}]}


def field(name, text=None, **more):
    return {"name": name, "expression": sql(text or name), **more}


def link(name, source, target, **columns):
    ends = {"from_columns": list(columns), "to_columns": list(columns.values())}
    return {"name": name, "from": source, "to": target, **ends}


def extension(vendor, **data):
    return {"custom_extensions": [{"vendor_name": vendor, "data": json.dumps(data)}]}


TICKETS = {
    "name": "tickets",
    "source": "FERRY.SALES.TICKET",
    "primary_key": ["ID"],
    "fields": [field("price", "fare"), field("net", "price - COALESCE(tickets.rebate, 0)")],
}
SAILINGS = {"name": "sailings", "source": "sailing", "primary_key": ["ship", "day"]}
PORTS = {"name": "ports", "source": "port", "unique_keys": [["code"]]}
LINKS = [
    link("sold_for", "tickets", "sailings", ship="ship", day="day"),
    link("leaves", "sailings", "ports", origin="code"),
    link("arrives", "sailings", "ports", destination="code"),
]


def model(*metrics, **parts):
    whole = {"name": "ferry", "datasets": [TICKETS, SAILINGS, PORTS], "relationships": LINKS, "metrics": list(metrics)}
    return {"version": "0.2.0.dev0", "semantic_model": [whole | parts]}


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    run_sql(url := f"sqlite:///{tmp_path_factory.mktemp('ferry')}/ferry", FERRY)
    with closing(Warehouse(url)) as warehouse:
        return overlay(warehouse.catalogue(), {}, {}, warehouse.engine).facts


def read(facts, *documents):
    return from_ossie([("ferry.yaml", yaml.safe_dump(each).encode()) for each in documents], facts)


def definitions(proposal):
    return {name: (metric.entity, metric.expr) for name, metric in proposal.layer.metrics.items()}


def test_an_imported_composite_key_and_join_give_right_numbers_from_a_signed_product(people, new_warehouse):
    connect_as("main", new_warehouse(FERRY))
    metrics = [
        field("takings", "SUM(tickets.net)"),
        field("load", "CAST(COUNT(tickets.id) AS DOUBLE) / SUM(sailings.seats)"),
        field("on_small_ships", "SUM(tickets.price) FILTER (WHERE sailings.seats <> 30 AND tickets.class = 'deck')"),
    ]
    files = [{"name": "ferry.json", "text": json.dumps(model(*metrics))}]
    reply = people.admin.post("/ontologies/main/imports", source="ossie", files=files)
    assert [each.partition(" is not")[0] for each in reply.data["skipped"]] == ["Field 'tickets.net'"]
    names = [each["name"] for each in metrics]
    define(product({"Ticket": [], "sailing": [], "port": ["town"]}, names), sign=True)
    people.new_agent("analyst", products=["p"])
    found = rows(people.agent.post("/products/p/query", metrics=names, dimensions=["port@origin.town"]))
    assert {town: list(map(float, numbers)) for town, *numbers in found} == {
        "Aby": [88, 3 / 40, 20],
        "Brim": [20, 1 / 10, 25],
    }


@pytest.mark.parametrize(
    "source", ["ticket", '"db"."main"."Ticket"', "`my-project.main.TICKET`", "[dbo].[Ticket]", "SELECT * FROM a.ticket"]
)
def test_a_source_is_found_in_any_quoting_or_case(facts, source):
    assert read(facts, {"name": "flat", "datasets": [TICKETS | {"source": source}]}).layer.entities["Ticket"].key == [
        "id"
    ]


def test_a_source_that_could_be_either_of_two_tables_is_left(facts):
    archive = facts.entities["port"].model_copy(update={"namespace": "old"})
    facts = facts.model_copy(update={"entities": facts.entities | {"old.port": archive}})
    assert "could be port or old.port" in read(facts, model(datasets=[PORTS], relationships=[])).skipped[0]
    datasets = [PORTS | {"source": "DB.OLD.PORT"}]
    assert read(facts, model(datasets=datasets, relationships=[])).layer.entities.keys() == {"old.port"}


def test_context_becomes_descriptions_and_synonyms_and_so_do_the_files_own_names(facts):
    context = {"instructions": "Before rebates.", "synonyms": ["cost", 2024], "examples": ["Top fare?"]}
    fields = [field("price", "Fare", label="Price", description="In euros.", ai_context=context)]
    ticket = read(facts, model(datasets=[TICKETS | {"fields": fields, "ai_context": "One a seat."}])).layer.entities[
        "Ticket"
    ]
    assert (ticket.description, ticket.synonyms, ticket.inference_method) == ("One a seat.", ["tickets"], None)
    assert ticket.attributes["Fare"].model_dump(exclude_defaults=True) == {
        "label": "Price",
        "description": "In euros.\n\nBefore rebates.\n\nExamples: Top fare?",
        "synonyms": ["cost", "2024", "price"],
    }


def test_joins_that_would_share_a_role_are_told_apart(facts):
    links = [*LINKS, link("named", "sailings", "ports", origin="town")]
    assert [join.role for join in read(facts, model(relationships=links)).layer.joins] == [None, None, None, "named"]


@pytest.mark.parametrize(
    ("dialect", "theirs", "ours"),
    [
        ("ANSI_SQL", "SUM(2 * Tickets.NET)", 'SUM(2 * ("Fare" - COALESCE(rebate, 0)))'),
        ("ANSI_SQL", "COUNT(*)", "COUNT(*)"),
        ("ANSI_SQL", "COUNT(tickets.*) FILTER (WHERE rebate > 0)", "COUNT(CASE WHEN rebate > 0 THEN 1 END)"),
        (
            "ANSI_SQL",
            "MAX(GREATEST(rebate, 1))",
            "MAX(CASE WHEN (rebate) IS NULL THEN NULL ELSE GREATEST(rebate, 1) END)",
        ),
        ("ANSI_SQL", "COUNT_IF(tickets.day > DATE '2024-05-01')", "COUNT(CASE WHEN day > '2024-05-01' THEN 1 END)"),
        ("DATABRICKS", "MAX(GREATEST(`rebate`, 1))", "MAX(GREATEST(rebate, 1))"),
        ("DATABRICKS", 'count_if(ship = "Tern")', "COUNT(CASE WHEN ship = 'Tern' THEN 1 END)"),
        ("SNOWFLAKE", "SUM(rebate)::NUMBER / COUNT(id)", "ROUND(SUM(rebate), 0) / COUNT(id)"),
        ("BIGQUERY", "SAFE_DIVIDE(SUM(rebate), COUNT(*) - 1)", "(SUM(rebate)) / (COUNT(*) - 1)"),
    ],
)
def test_a_metric_keeps_the_meaning_that_its_dialect_gives_it(facts, dialect, theirs, ours):
    proposal = read(facts, model({"name": "m", "expression": sql(theirs, dialect)}))
    assert definitions(proposal) == {"m": ("Ticket", ours)}


def test_a_metric_over_two_datasets_is_a_formula_over_a_metric_of_each(facts):
    ratio, twice = field("ratio", "SUM(tickets.rebate) / SUM(sailings.seats)"), field("twice", "MEASURE(Ratio) * 2")
    assert definitions(read(facts, model(twice, ratio, field("rebates", "SUM(rebate)")))) == {
        "twice": (None, "ratio * 2"),
        "ratio": (None, "rebates / sailing_sum_seats"),
        "rebates": ("Ticket", "SUM(rebate)"),
        "sailing_sum_seats": ("sailing", "SUM(seats)"),
    }


def test_a_metric_views_filter_goes_into_its_metrics(facts):
    proposal = read(facts, model(field("m", "SUM(rebate)"), **extension("DATABRICKS", filter="class = 'deck'")))
    assert definitions(proposal) == {"m": ("Ticket", "SUM(CASE WHEN class = 'deck' THEN rebate END)")}


@pytest.mark.parametrize(
    ("metric", "why"),
    [
        (field("m", "MEDIAN(rebate)"), "cannot use"),
        (field("m", "SUM(SUM(rebate)) OVER ()"), "window"),
        (field("m", "SUM(rebate"), "not one valid SQL expression"),
        (field("m", "array[" * 25 + "1" + "]" * 25), "not one valid SQL expression"),
        (field("m", "SUM(" + "1 + " * 2000 + "1)"), "over 5,000 characters"),
        (field("m", "COUNT(DISTINCT ship)"), "is in 'tickets' and 'sailings'"),
        (field("m", "SUM(seats) / COUNT(*)"), "whose rows"),
        (field("m", "SUM(tickets.price * sailings.seats)"), "mixes the columns"),
        (field("m", "SUM(CASE WHEN sailings.seats > 10 THEN rebate ELSE 0 END)"), "mixes the columns"),
        (field("m", "SUM(seats) FILTER (WHERE tickets.class = 'deck')"), "no single route"),
        (field("m", "SUM(seats) FILTER (WHERE ports.town = 'Aby')"), "no single route"),
        (field("m", "SUM(CAST(rebate AS INTEGER))"), "rounds"),
        (field("m", "COUNT(*) FILTER (WHERE class LIKE 'D%')"), "ignores case"),
        (field("m", "SUM(tickets.tax)"), "Ticket has no column 'tax'"),
        (field("m", "m + 1"), "reads 'm', which is not carried"),
        (field("m", "SUM(rebate)", **extension("DATABRICKS", window=[{"range": "cumulative"}])), "changes its number"),
        ({"name": "m", "expression": sql("SELECT SUM({fact/rebate})", "MAQL")}, "only in 'MAQL'"),
    ],
)
def test_a_metric_that_would_mean_another_number_is_left_with_the_reason_and_so_is_one_made_of_it(facts, metric, why):
    proposal = read(facts, model(metric, field("more", "m + SUM(seats)")))
    assert not proposal.layer.metrics
    first, second = sorted(each for each in proposal.skipped if each.startswith("Metric"))
    assert why in first
    assert second == "Metric 'more' is not carried: it reads 'm', which is not carried."


def test_fields_that_double_each_other_are_refused_before_they_fill_memory(facts):
    fields = [field("f0", "rebate"), *(field(f"f{n + 1}", f"f{n} + f{n}") for n in range(60))]
    proposal = read(facts, model(field("m", "SUM(f60)"), datasets=[TICKETS | {"fields": fields}], relationships=[]))
    assert "over 5,000 characters" in proposal.skipped[-1]


def test_two_datasets_on_one_table_are_its_roles(facts):
    datasets = [SAILINGS, PORTS | {"name": "landfall"}, PORTS | {"name": "port"}]
    links = [
        link("leaves", "sailings", "port", origin="code"),
        link("arrives", "sailings", "landfall", destination="code"),
    ]
    proposal = read(facts, model(field("m", "SUM(landfall.berths)"), datasets=datasets, relationships=links))
    assert [join.target for join in proposal.layer.joins] == ["port", "port"]
    assert proposal.skipped[-1] == "Metric 'm' is not carried: it reads 'landfall', which is one role of port."


def test_whatever_is_left_is_listed(facts):
    datasets = [
        SAILINGS | {"unique_keys": [["seats"]], "owner": "harbour", **extension("DBT", tags=[])},
        {"name": "recent", "source": "SELECT * FROM sailing WHERE day > now()"},
        {"name": "crew", "source": "hr.crew"},
    ]
    links = [
        link("staffed", "sailings", "crew", ship="ship"),
        link("x", "sailings", "sailings") | {"to_columns": ["a"]},
    ]
    skipped = read(facts, model(datasets=datasets, relationships=links, description="Ferries")).skipped
    assert [each.partition(" is not carried: ")[0] for each in skipped] == [
        "The wording of model 'ferry'",
        "Dataset 'recent'",
        "Dataset 'crew'",
        "The key 'seats' of dataset 'sailings'",
        "The 'DBT' extension of dataset 'sailings'",
        "The key 'owner' of dataset 'sailings'",
        "Relationship 'staffed'",
        "Relationship 'x'",
    ]


def test_of_two_files_that_define_one_metric_the_first_holds(facts):
    proposal = read(facts, model(field("m", "SUM(rebate)")), model(field("m", "SUM(seats)"), field("n", "m * 2")))
    assert definitions(proposal) == {"m": ("Ticket", "SUM(rebate)")}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("kind: ontology", "ferry.yaml:1: This is not an Ossie file"),
        ("semantic_model:\n- name: a\n  datasets:\n  - name: b", r"ferry.yaml:4: .*datasets\[0\].source is required"),
    ],
)
def test_a_file_of_another_shape_is_refused_with_its_line(facts, text, words):
    with pytest.raises(Refusal, match=words):
        from_ossie([("ferry.yaml", text.encode())], facts)


HARBOURS = """
name: Harbours
ontology:
- {concept: Town, type: ValueType, extends: [String], requires: ["Town <> ''"]}
- concept: Port
  type: EntityType
  description: Where ships berth
  relationships:
  - {name: town, roles: [{concept: Town}], multiplicity: ManyToOne, verbalizes: ["{Port} serves home- {Town}"]}
- {concept: Ship, type: EntityType}
- concept: Sailing
  type: EntityType
  relationships:
  - {name: ship, roles: [{concept: Ship}], multiplicity: ManyToOne, verbalizes: []}
  - {name: leaves, roles: [{concept: Port}], multiplicity: ManyToOne, verbalizes: []}
ontology_mappings:
- semantic_model: {name: m, datasets: [{name: P, source: port}, {name: S, source: sailing}]}
  concept_mappings:
  - concept: Ship
    object_mappings: [{referent_mappings: [{relationship: name, expression: S.ship}]}]
  - concept: Port
    object_mappings: [&port {referent_mappings: [{relationship: code, expression: P.code}]}]
    link_mappings:
    - {object_mapping: *port, children: [{relationship: town, object_mapping: {expression: P.town}}]}
  - concept: Sailing
    object_mappings:
    - &sailing
      referent_mappings:
      - {relationship: ship, referent_mappings: [{relationship: name, expression: S.ship}]}
      - {relationship: day, expression: S.day}
    link_mappings:
    - object_mapping: *sailing
      children:
      - {relationship: leaves, object_mapping: {referent_mappings: [{relationship: code, expression: S.origin}]}}
"""


def test_an_ontology_gives_concepts_and_terms_and_its_mappings_give_keys_and_joins(facts):
    proposal = from_ossie([("harbours.yaml", HARBOURS.encode())], facts)
    layer = proposal.layer
    assert {name: entity.key for name, entity in layer.entities.items()} == {
        "port": ["code"],
        "sailing": ["ship", "day"],
    }
    assert [(join.source, join.target, join.columns) for join in layer.joins] == [
        ("sailing", "port", {"origin": "code"})
    ]
    about = {name: topic.about for name, topic in (layer.concepts | layer.terms).items()}
    assert about == {"Port": ["port"], "Ship": ["sailing.ship"], "Sailing": ["sailing"], "Town": ["port.town"]}
    assert (list(layer.terms), layer.concepts["Port"].description) == (
        ["Town"],
        "Where ships berth. Port serves home Town.",
    )
    [rule] = proposal.skipped
    assert rule.startswith("""The rule "Town <> ''" of 'Town'""")
