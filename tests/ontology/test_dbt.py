"""What dbt's artifacts become.

dbt_hire/ holds a small project as dbt 1.12 wrote it, less its code, paths and empty values.
"""

import json
from contextlib import closing
from pathlib import Path

import pytest

from apps.core.refusal import Refusal
from apps.ontology.overlay import overlay
from apps.ontology.producers.dbt import artifacts, from_dbt
from apps.warehouse.client import Warehouse

HIRE = Path(__file__).with_name("dbt_hire")
RIDES, MEMBERS, BIKES = "model.hire.fct_rides", "model.hire.members", "model.hire.bikes"


@pytest.fixture(scope="module")
def facts(postgres):
    with closing(Warehouse(postgres.database((HIRE / "warehouse.sql").read_text()))) as warehouse:
        return overlay(warehouse.catalogue(), {}, {}, warehouse.engine).facts


@pytest.fixture
def manifest():
    return json.loads((HIRE / "manifest.json").read_bytes())


@pytest.fixture
def bare(manifest):
    """Only the models and the source, with nothing asserted of them."""
    plain = {"constraints": [], "primary_key": []}
    nodes = {key: node | plain for key, node in manifest["nodes"].items() if key in (RIDES, MEMBERS, BIKES)}
    return {"metadata": manifest["metadata"], "nodes": nodes, "sources": manifest["sources"]}


def imported(facts, *documents):
    return from_dbt([(f"{index}.json", json.dumps(each).encode()) for index, each in enumerate(documents)], facts)


def add_test(manifest, kind, node, config=None, **arguments):
    name = f"{kind}_{len(manifest['nodes'])}"
    manifest["nodes"][f"test.hire.{name}"] = {
        "name": name,
        "resource_type": "test",
        "attached_node": node,
        "config": config,
        "test_metadata": {"name": kind, "kwargs": arguments},
    }


def add_metric(manifest, name, kind="simple", where=None, **parameters):
    manifest["metrics"][f"metric.hire.{name}"] = {
        "name": name,
        "resource_type": "metric",
        "type": kind,
        "type_params": parameters or {"measure": {"name": "fare"}},
        "filter": where and {"where_filters": [{"where_sql_template": where}]},
    }


def joins(proposal):
    return [(join.source, join.target, join.columns) for join in proposal.layer.joins]


def keys(proposal):
    return {name: entity.key for name, entity in proposal.layer.entities.items() if entity.key}


def why(proposal, name):
    (sentence,) = [each for each in proposal.skipped if name in each.partition(" is left out")[0]]
    return sentence


def test_a_project_gives_keys_joins_words_codes_and_marks(facts, manifest):
    proposal = imported(facts, manifest)
    assert keys(proposal) == {
        **{name: ["id"] for name in ("members", "repairs", "rides")},
        "bikes": ["depot", "number"],
        "depots": ["code"],
    }
    assert joins(proposal) == [
        ("bikes", "depots", {"depot": "code"}),
        ("repairs", "members", {"member_id": "id"}),
        ("rides", "bikes", {"depot": "depot", "bike": "number"}),
        ("rides", "members", {"member_id": "id"}),
    ]
    entities = proposal.layer.entities
    assert entities["members"].model_dump(exclude_defaults=True) == {
        "description": "People who may hire a bike.",
        "key": ["id"],
        "attributes": {
            "email": {"description": "Where receipts go.", "sensitive": True},
            "city": {"label": "Home town", "description": "Where they live.", "synonyms": ["home"]},
        },
    }
    assert list(entities["rides"].attributes["status"].codes) == ["done", "void"]


def test_what_would_mean_something_else_here_is_left_out_by_name(facts, manifest):
    proposal = imported(facts, manifest)
    reasons = {
        "inline": "ephemeral",
        "spine": "no table",
        "retired": "disabled",
        "dropped": "disabled",
        "unique_fct_rides_minutes": "only some rows",
        "city_caps": "calculated",
        "is_long": "calculated",
        "caps_takings": "more than compare one column",
        "regular_takings": "only a plain Dimension",
        "cost_so_far": "before the dates",
        "weekly_takings": "before the dates",
        "last_fare": "non-additive",
        "median_fare": "median",
        "monthly_rise": "not a year",
        "returning": "conversion",
        "truncated_share": "drop the remainder",
    }
    for name, words in reasons.items():
        assert words in why(proposal, f"'{name}'")
    assert len(proposal.skipped) == len(reasons)
    assert not reasons.keys() & proposal.layer.metrics.keys()


def test_the_catalog_gives_comments_and_spelling_and_shows_what_differs_in_either_order(facts, manifest):
    catalog = json.loads((HIRE / "catalog.json").read_bytes())
    manifest["nodes"][RIDES]["alias"] = "as_configured"
    columns = catalog["nodes"][RIDES]["columns"]
    columns["fare"] |= {"type": "character varying(8)", "comment": "In pounds."}
    columns["tip"] = columns.pop("minutes") | {"name": "tip"}
    proposal = imported(facts, catalog, manifest)
    assert proposal == imported(facts, manifest, catalog)
    assert proposal.layer.entities["rides"].attributes["fare"].description == "In pounds."
    assert "in the warehouse it is decimal" in why(proposal, "The type")
    assert "not a column of rides" in why(proposal, "'tip'")
    assert "dbt's catalog says nothing of these columns of rides: minutes." in proposal.skipped


def test_a_project_built_elsewhere_and_in_capitals_maps_by_table_name(facts, manifest):
    expected = imported(facts, manifest).layer
    for node in manifest["nodes"].values():
        node |= {"database": "DEV", "schema": "DBT_ANA", "alias": node["alias"].upper()}
    manifest["nodes"][RIDES]["constraints"][1]["to"] = '"DEV"."DBT_ANA"."BIKES"'
    assert imported(facts, manifest).layer == expected


def test_a_name_alone_claims_no_table_that_another_node_has_or_could_have(facts, bare):
    raw = {"name": "m", "resource_type": "source", "schema": "raw", "identifier": "members", "description": "Raw."}
    bare["sources"]["source.hire.raw.m"] = raw
    proposal = imported(facts, bare)
    assert proposal.layer.entities["members"].description == "People who may hire a bike."
    assert "cannot be matched for certain" in why(proposal, "source 'm'")
    bare["nodes"][MEMBERS]["schema"] = "dev"
    assert "members" not in imported(facts, bare).layer.entities


def test_columns_that_are_each_unique_do_not_make_one_key(facts, bare):
    for column in ("email", "id"):
        add_test(bare, "unique", MEMBERS, column_name=column)
        add_test(bare, "not_null", MEMBERS, column_name=column)
    bare["nodes"][MEMBERS]["primary_key"] = ["email", "id"]
    assert keys(imported(facts, bare)) == {"members": ["id"]}


@pytest.mark.parametrize(
    ("config", "expected"), [({}, {"members": ["id"]}), ({"where": "id > 1"}, {}), ({"enabled": False}, {})]
)
def test_the_key_that_dbt_infers_counts_only_if_its_test_covers_every_row(facts, bare, config, expected):
    bare["nodes"][MEMBERS]["primary_key"] = ["id"]
    assert keys(imported(facts, bare)) == {"members": ["id"]}
    add_test(bare, "unique", MEMBERS, config, column_name="id")
    assert keys(imported(facts, bare)) == expected


@pytest.mark.parametrize(
    "arguments",
    [
        {"to": "ref('members')", "field": "id"},
        {"arguments": {"to": '{{ ref("hire", "members") }}', "field": '"ID"'}},
        {"to": "public.members", "field": "id"},
    ],
)
def test_a_relationship_is_a_join_however_its_arguments_are_written(facts, bare, arguments):
    add_test(bare, "relationships", RIDES, column_name="member_id", **arguments)
    assert joins(imported(facts, bare)) == [("rides", "members", {"member_id": "id"})]


def test_a_reference_picks_the_version_that_it_names_or_the_latest(facts, bare):
    versioned = {"name": "members", "latest_version": 2}
    bare["nodes"][MEMBERS] |= versioned | {"version": 2}
    bare["nodes"][BIKES] |= versioned | {"version": 1}
    add_test(bare, "relationships", RIDES, column_name="member_id", to="ref('members')", field="id")
    add_test(bare, "relationships", RIDES, column_name="bike", to="ref('members', v=1)", field="number")
    assert [target for _, target, _ in joins(imported(facts, bare))] == ["bikes", "members"]


def test_a_relationship_towards_the_many_side_is_turned_round_or_left_out(facts, bare):
    bare["nodes"][MEMBERS]["primary_key"] = bare["nodes"][RIDES]["primary_key"] = ["id"]
    add_test(bare, "relationships", MEMBERS, column_name="id", to="ref('fct_rides')", field="member_id")
    add_test(bare, "relationships", BIKES, column_name="depot", to="ref('fct_rides')", field="depot")
    proposal = imported(facts, bare)
    assert joins(proposal) == [("rides", "members", {"member_id": "id"})]
    assert "could multiply rows" in why(proposal, "relationships")


@pytest.mark.parametrize("target", [{"expression": "public.members (id)"}, {"to": "ref('members')"}])
def test_a_columns_foreign_key_is_a_join(facts, bare, target):
    bare["nodes"][MEMBERS]["columns"]["id"]["constraints"] = [{"type": "primary_key"}]
    bare["nodes"][RIDES]["columns"]["member_id"]["constraints"] = [{"type": "foreign_key", **target}]
    assert joins(imported(facts, bare)) == [("rides", "members", {"member_id": "id"})]


@pytest.mark.parametrize(
    ("marks", "sensitive"),
    [
        ({"tags": ["PII"]}, True),
        ({"config": {"tags": "pii:email"}}, True),
        ({"meta": {"data_classification": "sensitive"}}, True),
        ({"meta": {"pii": "no"}}, None),
        ({"tags": ["non_pii", "philosophy"], "meta": {"case_sensitive": True}}, None),
    ],
)
def test_a_mark_of_personal_data_makes_an_attribute_sensitive(facts, bare, marks, sensitive):
    bare["nodes"][MEMBERS]["columns"] = {"city": {"name": "city", "description": "x" * 20_000, **marks}}
    assert imported(facts, bare).layer.entities["members"].attributes["city"].sensitive is sensitive


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("{{ Dimension('member__home') }} not in ('a', 'b')", [("not_in", ["a", "b"]), ("not_null", None)]),
        ("{{Dimension('member__home', entity_path=['ride'])}} is not null", [("not_null", None)]),
        ("{{ Dimension('member__home') }} between 'a' and 'b' -- why", [("between", ["a", "b"])]),
        ("({{ Dimension('member__home') }} > 'a' and {{ Entity('member') }} > -1)", [("gt", "a")]),
    ],
)
def test_a_filter_on_another_model_keeps_sqls_meaning(facts, manifest, where, expected):
    add_metric(manifest, "tried", where=where)
    filters = imported(facts, manifest).layer.metrics["tried"].filters
    assert [(each.op, each.value) for each in filters] == expected
    assert {each.attribute for each in filters} == {"members@member_id.city"}


@pytest.mark.parametrize(
    "where",
    [
        "{{ Dimension('member__home') }} = 'a' or {{ Dimension('ride__status') }} = 'done'",
        "{{ Dimension('member__home') }} = {{ Dimension('ride__status') }}",
        "{{ Dimension('member__home') }} not between 'a' and 'b'",
        "{{ TimeDimension('metric_time', 'month') }} = '2024-01-01'",
        "{{ Dimension('metric_time').grain('month') }} = '2024-01-01'",
        "{{ Dimension('metric_time') }} > current_date",
        "{{ Dimension('ride__status') }} = '{{ Dimension('ride__status') }}'",
        "{{ Dimension('ride__nothing') }} = 1",
        "{{ Entity('member') }} in (select 1)",
        "{% if true %} 1 = 1 {% endif %}",
        "status = 'done'",
        "1 = 1) or (1 = 1",
        "(" * 2000,
    ],
)
def test_a_metric_whose_filter_cannot_be_carried_goes_with_all_that_use_it(facts, manifest, where):
    add_metric(manifest, "tried", where=where)
    add_metric(manifest, "doubled", "derived", expr="tried * 2", metrics=[{"name": "tried"}])
    proposal = imported(facts, manifest)
    assert not {"tried", "doubled"} & proposal.layer.metrics.keys()
    assert why(proposal, "'tried'")
    assert "'tried', which is left out" in why(proposal, "'doubled'")


def test_metrics_that_use_themselves_or_double_without_end_are_left_out(facts, manifest):
    add_metric(manifest, "circle", "derived", expr="circle", metrics=[{"name": "circle"}])
    done = {"where_sql_template": "{{ Dimension('ride__status') }} = 'done'"}
    for level in range(30):
        below = {"name": f"m{level - 1}" if level else "takings", "filter": done}
        add_metric(manifest, f"m{level}", "derived", expr="a + b", metrics=[below | {"alias": a} for a in "ab"])
    metrics = imported(facts, manifest).layer.metrics
    assert {"circle", "m1", "m29"} & metrics.keys() == {"m1"}


def test_a_formula_keeps_dbts_meaning_where_another_metric_holds_the_name(facts, manifest):
    held = {"takings": {"entity": "rides", "expr": "sum(minutes)"}}
    metrics = imported(facts.model_validate(facts.model_dump() | {"metrics": held}), manifest).layer.metrics
    assert metrics["mean_fare"].expr == '"mean_fare__numerator" / "ride_count"'
    assert metrics["mean_fare__numerator"].expr == 'SUM("fare")'


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda manifest: [], "no manifest"),
        (lambda manifest: [manifest, manifest], "'1.json': An earlier file is of the same kind"),
        (lambda manifest: [{"metadata": {"dbt_schema_version": "/run-results/v6.json"}}], "neither a dbt manifest"),
        (lambda manifest: [manifest | {"nodes": {"a": {"name": "a", "columns": 3}}}], "nodes.a.columns should be"),
        (lambda manifest: [[]], "not an object"),
    ],
)
def test_files_that_are_not_a_projects_artifacts_are_refused(facts, manifest, change, words):
    with pytest.raises(Refusal, match=words):
        imported(facts, *change(manifest))


def test_files_past_the_limit_are_refused_unread(facts, monkeypatch):
    monkeypatch.setattr(artifacts, "MAX_BYTES", 3)
    with pytest.raises(Refusal, match="over"):
        from_dbt([("a", b"{{"), ("b", b"{{")], facts)
