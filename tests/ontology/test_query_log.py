"""What a log of statements becomes."""

import csv
import io
import json
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.core.refusal import Refusal
from apps.ontology.definition import Layer
from apps.ontology.overlay import overlay
from apps.ontology.producers.query_log import files, findings, from_log, from_pg_stat_statements
from apps.warehouse.client import Warehouse
from tests.support.services import execute, postgres_server

CLINIC = """
CREATE TABLE doctor (id integer PRIMARY KEY, boss integer, town text, badge text UNIQUE);
CREATE TABLE room (site text, number integer, beds integer, PRIMARY KEY (site, number));
CREATE TABLE visit (id integer PRIMARY KEY, doctor_id integer, site text, number integer, town text, state text,
                    fee numeric, seen date, "Badge" text);
CREATE TABLE note (visit_id integer REFERENCES visit, words integer);
"""
DOCTOR = ("visit", "doctor", {"doctor_id": "id"})
ROOM = ("visit", "room", {"number": "number", "site": "site"})
QUERY = "SELECT d.town, sum(v.fee) AS takings\nFROM visit v -- it's; one\n  JOIN doctor d ON d.id = v.doctor_id"
# It sits in a literal or a parameter, so it is no statement.
DECOY = "LOG:  statement: SELECT 1 FROM visit JOIN room USING (site, number)"
MESSAGES = [
    ("LOG", f"statement: {QUERY}"),
    ("LOG", "duration: 0.4 ms"),
    ("LOG", f"duration: 0.1 ms  parse <unnamed>: {QUERY}"),
    ("LOG", f"duration: 0.1 ms  bind <unnamed>: {QUERY}"),
    ("LOG", f"duration: 1.5 ms  execute S_1/C_2: {QUERY}"),
    ("LOG", f"execute fetch from S_1/C_2: {QUERY}"),
    ("DETAIL", f"parameters: $1 = '{DECOY}'"),
    ("ERROR", f'invalid input syntax for type integer: "\n{DECOY}"'),
    ("STATEMENT", QUERY),
    ("LOG", f"statement: BEGIN; SELECT max(id) FROM visit WHERE town = '\n{DECOY}' AND false; {QUERY}; COMMIT"),
]


def facts_at(url, **authored):
    with closing(Warehouse(url)) as warehouse:
        return overlay(warehouse.catalogue(), {"author": Layer(**authored)}, {}, warehouse.engine).facts


@pytest.fixture(scope="module")
def clinic(postgres):
    return postgres.database(CLINIC)


@pytest.fixture(scope="module")
def facts(clinic):
    return facts_at(clinic)


def logged(facts, text):
    return from_log([("log", text.encode())], facts)


def twice(facts, *statements):
    return logged(facts, ";\n".join(statements * 2))


def joins(proposal):
    return [(join.source, join.target, join.columns) for join in proposal.layer.joins]


def metrics(proposal):
    return {name: f"{metric.entity}: {metric.expr}" for name, metric in proposal.layer.metrics.items()}


def as_csv(rows, **options):
    csv.writer(text := io.StringIO(), **options).writerows(rows)
    return text.getvalue()


def stderr(prefix):
    return "".join(f"{prefix}{level}:  " + text.replace("\n", "\n\t") + "\n" for level, text in MESSAGES)


BEFORE = ["2025-01-02 03:04:05.678 UTC", "app", "clinic", 7, "[local]", "a.7", 1, "idle", "2025-01-02", "3/2", 0]
LOGS = {
    "stderr": stderr("2025-01-02 03:04:05.678 UTC [7] "),
    "no prefix": stderr(""),
    "colons": stderr("2025-01-02 03:04:05 UTC:10.0.0.1(5):app@clinic:[7]:"),
    "cut from a longer log": "\tSELECT * FROM visit\n" + stderr("[7] "),
    "csvlog": as_csv([*BEFORE, level, "00000", text, *[""] * 12] for level, text in MESSAGES),
    "jsonlog": "\n".join(json.dumps({"error_severity": level, "message": text}) for level, text in MESSAGES),
    "export": as_csv([["userid", "query", "calls"], [10, QUERY, 2], [11, QUERY, 1]]),
    "export with semicolons": "Top queries\n\n" + as_csv([["Calls", "Query"], [3, QUERY], ["", ""]], delimiter=";"),
    "sql": f"\\timing on\n{QUERY};\n/* twice; more */ {QUERY};\nDECLARE c CURSOR WITH HOLD FOR {QUERY}",
}


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\r\n", "\n").replace("\n", "\r\n")])
def test_each_kind_of_file_counts_each_call_once(facts, kind, saved):
    proposal = logged(facts, saved(LOGS[kind]))
    assert (joins(proposal), metrics(proposal), proposal.skipped) == ([DOCTOR], {"takings": 'visit: SUM("fee")'}, [])
    assert proposal.layer.metrics["takings"].description == "Seen in 3 calls of 1 distinct query."


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("FROM doctor LEFT JOIN public.VISIT ON (doctor.id = doctor_id)", [DOCTOR]),
        ("FROM visit v, doctor d WHERE v.fee > 3 AND (d.id = v.doctor_id AND d.town = v.town)", [DOCTOR]),
        ("FROM room JOIN visit USING (site, number)", [ROOM]),
        ("FROM room r JOIN visit v ON r.site = v.site WHERE v.number = r.number", [ROOM]),
        ("FROM visit WHERE (site, number) IN (SELECT site, number FROM room)", [ROOM]),
        ("FROM doctor d WHERE EXISTS (SELECT 1 FROM visit WHERE doctor_id = d.id)", [DOCTOR]),
        ("FROM (SELECT doctor_id, count(*) FROM visit GROUP BY 1) x (who, n) JOIN doctor ON who = id", [DOCTOR]),
        ("FROM (visit v JOIN doctor d ON d.id = v.doctor_id) JOIN note n ON n.visit_id = v.id", [DOCTOR]),
        ("FROM doctor a JOIN doctor b ON a.id = b.boss", [("doctor", "doctor", {"boss": "id"})]),
        ('FROM visit v JOIN doctor d ON v."Badge" = d.badge', [("visit", "doctor", {"Badge": "badge"})]),
        ("FROM visit v JOIN doctor d ON d.id = v.doctor_id OR d.id = v.number", []),
        ("FROM visit v JOIN doctor d ON d.id = v.doctor_id + 1", []),
        ("FROM visit v JOIN archive.doctor d ON d.id = v.doctor_id", []),
        ("FROM visit a JOIN visit b ON a.id = b.id", []),
        ("FROM visit v JOIN room a ON a.site = v.site JOIN room b ON b.number = v.number", []),
    ],
)
def test_an_equality_with_a_unique_end_is_a_join_towards_it(facts, sql, expected):
    assert joins(twice(facts, f"SELECT 1 {sql}")) == expected


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("WITH a AS (SELECT * FROM visit), b AS (SELECT doctor_id who FROM a) {} b JOIN doctor ON who = id", [DOCTOR]),
        ("WITH doctor AS (SELECT 1 AS id) {} visit JOIN doctor ON doctor.id = doctor_id", []),
        ("WITH RECURSIVE r AS (SELECT 1 id UNION SELECT id FROM r) {} visit JOIN r ON r.id = doctor_id", []),
        ("INSERT INTO note {} visit v JOIN doctor d ON d.id = v.doctor_id", [DOCTOR]),
    ],
)
def test_a_column_is_followed_through_ctes_and_a_cte_is_no_table(facts, sql, expected):
    assert joins(twice(facts, sql.format("SELECT 1 FROM"))) == expected


def test_a_join_with_no_unique_end_is_named_and_one_seen_once_is_not_proposed(facts):
    proposal = logged(facts, "SELECT 1 FROM visit JOIN doctor USING (town);" * 2 + QUERY)
    assert proposal.layer == Layer()
    (sentence,) = proposal.skipped
    assert "doctor.town = visit.town, seen in 2 calls of 1 distinct query, is left out: neither end" in sentence


def test_nothing_that_the_ontology_has_is_proposed_and_no_name_is_taken_from_it(clinic):
    known = facts_at(
        clinic,
        joins=[{"from": "visit", "to": "doctor", "columns": {"doctor_id": "id"}}],
        metrics={"fees": {"entity": "visit", "expr": "sum( FEE )"}},
    )
    proposal = twice(known, QUERY, "SELECT avg(fee) AS fees FROM visit")
    assert (joins(proposal), metrics(proposal)) == ([], {"visit_fees": 'visit: AVG("fee")'})


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("round(avg(fee), 2) AS mean_fee FROM visit WHERE seen > $1 AND id < 9", {"mean_fee": 'visit: AVG("fee")'}),
        ("count(1) visits FROM doctor d JOIN visit ON d.id = doctor_id", {"visits": "visit: COUNT(*)"}),
        ("count(DISTINCT town) AS c1 FROM visit", {"visit_count_distinct_town": 'visit: COUNT(DISTINCT "town")'}),
        ("sum(fee) AS refunds FROM visit WHERE state = 'refund'", {"visit_sum_fee": 'visit: SUM("fee")'}),
        ("sum(beds) AS bed_days FROM room JOIN visit USING (site, number)", {"room_sum_beds": 'room: SUM("beds")'}),
        ("sum(fee * beds) FROM room JOIN visit USING (site, number)", {}),
        ("sum(fee) OVER (ORDER BY seen), count(*) FILTER (WHERE fee > id) OVER () FROM visit", {}),
        ("count(town) FROM (SELECT town FROM visit GROUP BY town) towns", {}),
        ("count(*) FROM visit JOIN doctor USING (town)", {}),
    ],
)
def test_an_aggregate_over_one_entity_is_a_metric_and_takes_an_alias_that_means_just_that(facts, sql, expected):
    assert metrics(twice(facts, f"SELECT {sql}")) == expected


def test_the_alias_is_the_one_with_most_calls(facts):
    rows = [["query", "calls"], *([f"SELECT sum(fee) AS {a} FROM visit", n] for a, n in (("aaa", 5), ("bbb", "1,200")))]
    (metric,) = logged(facts, as_csv(rows)).layer.metrics.items()
    assert (metric[0], metric[1].description) == ("bbb", "Seen in 1,205 calls of 2 distinct queries.")


def test_only_a_count_is_proposed_of_a_sensitive_attribute(clinic):
    marked = facts_at(clinic, entities={"visit": {"attributes": {"town": {"sensitive": True}}}})
    assert list(twice(marked, "SELECT max(town), count(town) FROM visit").layer.metrics) == ["visit_count_town"]


@settings(max_examples=60)
@given(
    literal=st.sampled_from(["'zq''{}zq'", "E'\\'{}zq'", "$$zq{}$$", "$a$ $$ zq{}$a$", "4747", '"zq{}"', "/*zq{}*/ 1"]),
    inside=st.text(";-) \nAS", max_size=5),
    cut=st.integers(0, 200),
)
def test_no_literal_reaches_a_fact_or_a_message_even_from_a_statement_cut_short(facts, literal, inside, cut):
    sql = 'SELECT sum(fee * {0}) AS "zq 1", count(*) FILTER (WHERE town = {0}), max(fee) AS n4747 FROM visit WHERE {0}'
    sql = sql.format(literal.format(inside))
    said = repr(logged(facts, as_csv([["query", "calls"], [sql, 2], [sql[:cut], 2], [QUERY, 2]])))
    assert "zq" not in said
    assert "4747" not in said


def test_statements_that_cannot_be_used_are_counted(facts):
    cut = "SELECT 1 FROM visit JOIN room USING (site, number) WHERE town = 'Yo"
    rows = [
        ["query", "calls"],
        [QUERY, 2],
        [cut, 3],
        ["SELECT a FROM LATERAL . GROUP BY a", 4],
        [f"SELECT {'(' * 9000}", 1],
        ["VACUUM", 9],
    ]
    rows += [["<insufficient privilege>", 5], ["SELECT * FROM pg_class", 6], ["SELECT " + "a," * 70_000, 7], ["SEL"]]
    proposal = logged(facts, as_csv(rows))
    assert joins(proposal) == [DOCTOR]
    assert [" ".join(each.split()[:4]) for each in proposal.skipped] == [
        "9 calls could not",
        "5 calls had text",
        "7 calls had over",
        "6 calls read none",
    ]


def test_statements_that_differ_only_in_values_are_parsed_once_and_the_most_called_first(facts, monkeypatch):
    monkeypatch.setattr(findings, "MAX_PARSED", 100)
    varied = [f"SELECT sum(fee) FROM visit WHERE id IN ({'1, ' * n}{n}) AND town = 't{n}' /* {n} */" for n in range(50)]
    proposal = logged(facts, ";".join([QUERY, *varied]))
    assert proposal.layer.metrics["visit_sum_fee"].description == "Seen in 50 calls of 1 distinct query."
    assert proposal.skipped[0].startswith("1 call came after the first 100 characters")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "No query .* log_statement"),
        (b"[7] LOG:  checkpoint starting", "No query .* log_statement"),
        (b"SELECT 1 FROM elsewhere", "1 call read none of the ontology's tables"),
        (b"\x1f\x8b\x08\x00\x00", "Unpack it"),
        (b"userid,query\n1,SELECT 1", "needs the columns query and calls"),
        (b"query,calls\nSELECT 1,1.2E+07", "line 2: calls is not a whole number"),
        (b" " * 101, "over 0 MB"),
    ],
)
def test_a_file_with_nothing_to_learn_from_is_refused_with_the_fix(facts, monkeypatch, content, words):
    monkeypatch.setattr(files, "MAX_BYTES", 100)
    with pytest.raises(Refusal, match=words):
        from_log([("log", content)], facts)


def live(url, facts):
    with closing(Warehouse(url)) as warehouse:
        return from_pg_stat_statements(warehouse, facts)


def test_the_view_is_read_for_this_database_by_a_login_that_may_see_it(facts):
    with postgres_server(preload="pg_stat_statements") as server:
        url = server.database(f'{CLINIC} CREATE SCHEMA "Ext"; CREATE EXTENSION pg_stat_statements SCHEMA "Ext"')
        other = server.database(CLINIC)
        for days in range(3):
            execute(url, f"{QUERY} WHERE seen > date '2024-01-01' + interval '{days} days' GROUP BY 1 LIMIT 5")
            execute(url, f"SELECT extract(year FROM seen), count(1) AS visits FROM visit WHERE id > {days} GROUP BY 1")
            execute(other, "SELECT 1 FROM visit JOIN room USING (site, number)")
        execute(url, 'CREATE ROLE reader LOGIN; GRANT USAGE ON SCHEMA "Ext" TO reader')
        reader = url.replace("postgres@", "reader@")
        with pytest.raises(Refusal, match="GRANT pg_read_all_stats"):
            live(reader, facts)
        execute(url, "GRANT pg_read_all_stats TO reader")
        proposal = live(reader, facts)
    assert joins(proposal) == [DOCTOR]
    assert metrics(proposal) == {"takings": 'visit: SUM("fee")', "visits": "visit: COUNT(*)"}
    assert proposal.layer.metrics["takings"].description == "Seen in 3 calls of 1 distinct query."


def test_a_warehouse_without_the_view_is_refused_with_the_fix(postgres, facts, company_url):
    with pytest.raises(Refusal, match="Only PostgreSQL"):
        live(company_url, facts)
    with pytest.raises(Refusal, match="restart the server, then run CREATE EXTENSION"):
        live(postgres.database(), facts)
    with pytest.raises(Refusal, match="is not loaded"):
        live(postgres.database("CREATE EXTENSION pg_stat_statements"), facts)


@pytest.mark.parametrize(
    "tangle",
    [
        f"SELECT {'array[' * 25}1{']' * 25}",
        "SELECT 1 FROM visit" + "".join(f" JOIN room r{n}" for n in range(40)),
        "WITH c0 AS (SELECT * FROM visit)"
        + "".join(f", c{n + 1} AS (SELECT * FROM c{n} a, c{n} b)" for n in range(40))
        + " SELECT sum(nothing) FROM c40",
    ],
    ids=["arrays", "joins", "ctes"],
)
def test_a_query_that_would_take_exponential_time_does_not_hold_up_the_rest(facts, tangle):
    assert joins(twice(facts, tangle, QUERY)) == [DOCTOR]
