"""An agent's own SQL as a step of a turn: its receipt, its lane, and any read as CSV."""

from dataclasses import replace

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from apps.evidence.verifier import digest
from apps.inbox.models import Item
from apps.turns import lanes
from apps.turns.models import Step, Turn
from apps.turns.table import TOOLS
from tests.support.browser import signed_in, words
from tests.support.cast import AGENT, BY_CHANNEL, ONTOLOGY, connect_as, define
from tests.support.warehouses import run_sql

SENSITIVE = {**ONTOLOGY, "entities": {"customer": {"attributes": {"email": {"sensitive": True}}}}}
BY_SQL = 'select channel, count(*) as orders, avg(shipping) as usual from "order" group by 1 order by 2 desc'
HOSTS_OWN = {"name": "rows", "columns": [{"name": "n"}], "rows": [[7]], "sql": "select count(*) from vault"}


@pytest.fixture
def agent(cast):
    define(SENSITIVE, {**AGENT, "sql": ["shop"]}, sign=True)
    return cast.agent


def select(agent, sql, **more):
    return agent.post("/sql", ontology="shop", sql=sql, **more)


def lane(cast, reply):
    return cast.owner.get(f"/turns/{reply.data['turn']}").data["lane"]


def as_csv(caller, path, body=None):
    client, url = Client(headers={**caller.headers, "Accept": "text/csv"}), f"/api/v1{path}"
    return client.post(url, body, content_type="application/json") if body else client.get(url)


def test_it_replies_as_a_product_does_and_is_cut_at_its_limit(agent):
    own, product = select(agent, BY_SQL, limit=2), agent.post("/products/sales/query", **BY_CHANNEL)
    assert own.data.keys() >= {"columns", "rows", "truncated", "additive", "turn", "receipt"}
    assert own.data["columns"][0].keys() == product.data["columns"][0].keys()
    assert [column["additive"] for column in own.data["columns"]] == [False, True, False]
    assert (len(own.data["rows"]), own.data["truncated"], own.body["confidence"]) == (2, True, "HIGH")
    assert len(select(agent, "select 1 from order_line, region").data["rows"]) == 1000
    assert select(agent, "select 1", limit=10_001).code == "invalid_input"
    assert (select(agent, "select 1 where false").status, select(agent, "select 1").body["confidence"]) == (
        "empty",
        None,
    )


def test_the_record_holds_nothing_from_which_a_value_could_be_guessed(agent):
    sql = "select count(*) as zebra from customer where name = 'Quentin'"
    first, second = (select(agent, sql).data["receipt"] for _ in range(2))
    select(agent, "select zebra from quentin")
    assert len({first["sql_hash"], second["sql_hash"], digest(sql.encode())}) == 3
    assert not [body for body in Step.objects.values_list("body", flat=True) if "zebra" in body or "uentin" in body]


def test_sensitive_columns_are_refused_unless_allowed_and_are_marked_in_the_schema(cast, agent):
    assert select(agent, "select length(email) from customer").code == "sensitive_column"
    tables = {table["name"]: table for table in agent.get("/sql/shop").data["tables"]}
    assert {"name": "email", "type": "text", "sensitive": True} in tables["customer"]["columns"]
    assert any(join.startswith('"order".customer_id = customer.') for join in tables['"order"']["joins"])
    trusted = cast.new_agent("trusted", sql=["shop"], sensitive_columns="allow")
    assert select(trusted, "select * from customer").status == "success"


def test_a_large_schema_is_listed_by_name_and_described_a_table_at_a_time(people, tmp_path):
    columns = ", ".join(f"c{number} integer" for number in range(30))
    run_sql(url := f"sqlite:///{tmp_path}/wide", "".join(f"CREATE TABLE t{n} ({columns});" for n in range(20)))
    connect_as("wide", url)
    agent = people.new_agent("wide", sql=["wide"])
    assert [table.keys() for table in agent.get("/sql/wide").data["tables"]] == [{"name", "description"}] * 20
    assert [len(table["columns"]) for table in agent.get("/sql/wide", table="t7").data["tables"]] == [30]
    assert "t7" in agent.get("/sql/wide", table="tt7").suggestions


def test_its_rows_back_an_answer_for_as_long_as_the_grant_holds(cast, agent):
    define({**AGENT, "sql": ["shop"], "sensitive_columns": "allow"})
    read = select(agent, BY_SQL).data
    channel, orders, _ = read["rows"][0]
    cite = {"question": "?", "answer": f"{channel} has {orders} orders.", "sources": [read["receipt"]["id"]]}
    checked = agent.post("/check", **cite)
    assert ([figure["class"] for figure in checked.data["figures"]], lane(cast, checked)) == (["quoted"], "mixed")
    for narrower in ({"sql": ["shop"]}, {"sensitive_columns": "allow"}):
        define({**AGENT, **narrower})
        assert agent.post("/check", **cite).code == "not_granted"


@pytest.mark.parametrize(
    ("reads_product", "statements", "expected"),
    [
        (False, [], None),
        (True, [], "governed"),
        (True, ["select * from vault", "delete from region"], "confined"),
        (True, ["select * from vault", "select 1 from region"], "mixed"),
        (False, ["select json(name) from region"], "mixed"),
    ],
)
def test_a_turn_shows_its_lane(cast, agent, reads_product, statements, expected):
    turn = agent.post("/turns", question="?").data["turn"]
    if reads_product:
        agent.post("/products/sales/query", turn=turn, **BY_CHANNEL)
    for sql in statements:
        select(agent, sql, turn=turn)
    assert lane(cast, agent.post(f"/turns/{turn}/answer", answer="Done.")) == expected
    page = words(signed_in("owner").get(f"/turns/{turn}"))
    assert f"Lane {expected.title()}" in page if expected else "Lane" not in page


def test_sql_that_the_host_ran_is_a_breach_only_for_an_agent_with_no_grant(cast, agent):
    answer = {"question": "?", "answer": "It is 7.", "sources": [HOSTS_OWN]}
    assert (lane(cast, agent.post("/check", **answer)), Item.objects.count()) == ("mixed", 0)
    checked = cast.new_agent("shut").post("/check", **answer)
    item = Item.objects.get()
    assert (item.kind, item.subject, item.turn) == ("surface_breach", "agent:shut", checked.data["turn"])
    assert (checked.data["receipt"]["surface_breach"], item.owner_id) == (True, cast.users["owner"].pk)
    assert "Surface breach" in words(signed_in("owner").get(f"/turns/{item.turn}"))


def test_a_breach_that_cannot_be_raised_leaves_no_answer(cast, monkeypatch):
    monkeypatch.setattr(lanes, "raise_item", None)
    assert cast.agent.post("/check", question="?", answer="It is 7.", sources=[HOSTS_OWN]).http == 500
    assert list(Turn.objects.values_list("outcome", flat=True)) == ["refused"]


def test_any_read_comes_as_csv_and_is_recorded_just_the_same(cast, agent):
    own = as_csv(
        agent, "/sql", {"ontology": "shop", "sql": """select '=1+1' as "@a", -2 as b from region""", "limit": 1}
    )
    assert (own.content, own["Assay-Truncated"]) == (b"'@a,b\r\n'=1+1,-2\r\n", "true")
    product = as_csv(agent, "/products/sales/query", BY_CHANNEL)
    assert (product["Content-Type"], product.text.split()[0]) == ("text/csv; charset=utf-8", "order.channel,revenue")
    for read in (own, product):
        step = "/turns/{}/steps/{}".format(*read["Assay-Receipt"].split("."))
        assert as_csv(cast.owner, step).content == read.content
        assert "Download as CSV" in words(signed_in("owner").get(step))
        assert signed_in("owner").get(step, {"format": "csv"}).content == read.content
        assert as_csv(cast.outsider, step).status_code == 404


def test_a_refusal_stays_json_and_a_step_with_no_rows_has_no_csv(cast, agent):
    assert as_csv(agent, "/sql", {"ontology": "shop", "sql": "drop table region"}).json()["status"] == "refused"
    turn = as_csv(agent, "/turns", {"question": "?"}).json()["data"]["turn"]
    assert as_csv(cast.owner, f"/turns/{turn}/steps/1").json()["error"]["code"] == "not_a_read"
    body = {"ontology": "shop", "sql": "select 1"}
    assert agent.send("POST", "/sql", body, Accept="application/json, text/csv;q=0.5").status == "success"


def test_a_tool_learns_the_end_user_in_a_turn_or_outside_one_and_only_asking_costs_a_query(cast, monkeypatch):
    calls, tool = [], TOOLS["list_products"]
    spy = replace(tool, run=lambda call, given: calls.append(call) or tool.run(call, given))
    monkeypatch.setitem(TOOLS, tool.name, spy)
    turn = cast.agent.post("/turns", question="?", end_user={"id": "li", "country": "PT"}).data["turn"]
    cast.agent.get("/products", turn=turn)
    cast.agent.send("GET", "/products", **{"Assay-End-User": "bo"})
    cast.agent.get("/products")
    with CaptureQueriesContext(connection) as queries:
        in_turn, again, alone, nobody = (call.end_user() for call in (calls[0], *calls))
    assert (in_turn.country, again, alone.id, nobody) == ("PT", in_turn, "bo", None)
    assert len(queries) == 2
