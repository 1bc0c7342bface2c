import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.actions.shop import Shop
from tests.writes.desk import Desk, changes

KINDS = """
CREATE TABLE thing (
    id integer PRIMARY KEY, whole integer, exact numeric(6, 2), near real, flag boolean, words varchar(20),
    day date, moment timestamp, zoned timestamptz, clock time
);
INSERT INTO thing (id) VALUES (1);
"""
VALUES = {
    "whole": ("7", 7),
    "exact": (1.5, "1.50"),
    "near": ("0.1", 0.1),
    "flag": (True, True),
    "words": ("O'Neil; -- $1 %s ?", "O'Neil; -- $1 %s ?"),
    "day": ("2024-02-29", "2024-02-29"),
    "moment": ("2024-02-29T10:30:00", "2024-02-29T10:30:00"),
    "zoned": ("2024-02-29T12:30:00+02:00", "2024-02-29T10:30:00+00:00"),
    "clock": ("09:05", "09:05:00"),
}


def test_a_prepare_shows_the_diff_and_writes_nothing(new_desk):
    desk = new_desk(shows=["name"])
    prepared = desk.prepare(2, "13")
    (line,) = prepared.data["diff"]
    assert (prepared.data["state"], changes(prepared)) == ("prepared", [("price", "12.50", "13.00")])
    assert (line["key"], line["context"], desk.price(2)) == ({"id": 2}, {"name": "teapot"}, 12.5)


def test_what_the_contract_does_not_allow_is_refused(new_desk):
    attributes = {
        "price": {"min": 1, "max": 100},
        "status": {"values": ["listed", "retired"]},
        "note": {"pattern": "[a-z ]*", "max_length": 10, "nullable": True},
    }
    desk = new_desk(attributes=attributes)
    cases = [
        ({"id": 1}, {"price": "100.01"}, "outside_domain"),
        ({"id": 1}, {"price": 0}, "outside_domain"),
        ({"id": 1}, {"price": "1.005"}, "outside_domain"),
        ({"id": 1}, {"price": "NaN"}, "outside_domain"),
        ({"id": 1}, {"price": None}, "outside_domain"),
        ({"id": 1}, {"price": [2]}, "outside_domain"),
        ({"id": 1}, {"status": "Retired"}, "outside_domain"),
        ({"id": 1}, {"note": "fine\n1"}, "outside_domain"),
        ({"id": 1}, {"note": "much too long"}, "outside_domain"),
        ({"id": 1}, {"note": "\x00"}, "outside_domain"),
        ({"id": 1}, {"name": "urn"}, "unknown_member"),
        ({"id": 1}, {"id": 9}, "unknown_member"),
        ({"name": "mug"}, {"price": 2}, "unknown_member"),
        ({}, {"price": 2}, "invalid_input"),
        ({"id": [1, 2]}, {"price": 2}, "too_many_rows"),
        ({"id": "1 OR 1=1"}, {"price": 2}, "outside_domain"),
        ({"id": None}, {"price": 2}, "outside_domain"),
        ({"id": 2**40}, {"price": 2}, "no_such_row"),
        ({"id": 1}, {"price": "20.0", "note": None}, "no_change"),
        ({"id": 1}, {}, "no_change"),
    ]
    assert [desk.ask("set_price", key, values).code for key, values, _ in cases] == [code for *_, code in cases]
    assert desk.ask("other", {"id": 1}, {"price": 2}).code == "not_granted"
    assert set(desk.events()) == {"refused"}


def test_each_type_is_written_as_shown_and_then_taken_back(new_desk):
    desk = new_desk(KINDS, name="fill", entity="thing", attributes=list(VALUES), posture="enforce")
    asked = {name: value for name, (value, _) in VALUES.items()}
    done = desk.perform(desk.ask("fill", {"id": 1}, asked))
    assert {name: after for name, _, after in changes(done)} == {name: shown for name, (_, shown) in VALUES.items()}
    assert desk.ask("fill", {"id": 1}, asked).code == "no_change"
    assert desk.ask("fill", {"id": 1}, {"zoned": "2024-02-29T12:30:00"}).code == "outside_domain"
    desk.perform(desk.on(done, "undo"))
    assert desk.shop.sql("SELECT * FROM thing") == [(1, *[None] * len(VALUES))]


def test_several_rows_change_together_up_to_the_bound(new_desk):
    more = """CREATE TABLE line (bill integer, n integer, paid boolean, PRIMARY KEY (bill, n));
    INSERT INTO line VALUES (1, 1, false), (1, 2, true), (1, 3, false), (2, 1, false)"""
    desk = new_desk(more, name="pay", entity="line", attributes=["paid"], max_rows=3, posture="enforce")
    assert desk.ask("pay", {"bill": [1, 2]}, {"paid": True}).code == "too_many_rows"
    assert desk.ask("pay", {"bill": 1, "n": [1, 9]}, {"paid": True}).code == "no_such_row"
    prepared = desk.ask("pay", {"bill": 1}, {"paid": True})
    assert [each["key"]["n"] for each in prepared.data["diff"]] == [1, 3]
    desk.shop.sql("INSERT INTO line VALUES (1, 4, false)")
    desk.perform(prepared)
    assert desk.shop.sql("SELECT bill, n FROM line WHERE NOT paid ORDER BY 1") == [(1, 4), (2, 1)]


def test_conditions_hold_of_the_row_as_it_is_and_as_it_would_be(new_desk):
    desk = new_desk(conditions=["status = 'listed'", "new.price <= old.price * 1.1"], compare="shown")
    assert (desk.prepare(1, "22").status, desk.prepare(1, "22.01").code) == ("success", "condition_failed")
    parked = desk.park(1, "22")
    desk.shop.sql("UPDATE item SET status = 'retired'")
    assert (desk.decide(parked).code, desk.price()) == ("condition_failed", 20)
    assert "status = 'listed'" in desk.prepare(2, "13").message


def test_a_retry_is_the_same_invocation_even_after_it_was_performed(desk):
    first = desk.perform(desk.prepare(idempotency_key="k"))
    again = desk.prepare(idempotency_key="k")
    assert (again.data["invocation"], again.data["state"]) == (first.data["invocation"], "performed")
    assert (again.data["hash"], changes(again)) == (first.data["hash"], changes(first))
    assert desk.prepare(price="26", idempotency_key="k").code == "key_reused"
    assert desk.prepare(idempotency_key="k", end_user={"id": "someone"}).code == "key_reused"
    assert desk.events() == ["prepared", "parked", "performed", "refused", "refused"]


def test_a_deleted_rows_sensitive_attributes_are_not_shown(new_desk):
    more = """CREATE TABLE lead (id integer PRIMARY KEY, stage text, email text);
    INSERT INTO lead VALUES (1, 'new', 'a@b.org')"""
    desk = new_desk(more, name="drop", entity="lead", operation="delete", attributes={}, undo=True)
    done = desk.perform(desk.ask("drop", {"id": 1}))
    undone = desk.perform(desk.on(done, "undo"))
    assert changes(done) == [("stage", "new", None), ("id", 1, None)]
    assert b"a@b.org" not in done.raw + undone.raw
    assert desk.shop.sql("SELECT * FROM lead") == [(1, "new", "a@b.org")]


def test_an_agent_is_told_what_it_may_change(desk):
    (offer,) = desk.agent.get("/actions").data["actions"]
    assert offer["terms"]["attributes"] == [{"name": "price", "type": "decimal", "min": "0", "max": "100"}]
    desk.shop.define(max_rows=2)
    assert desk.agent.get("/actions").data["actions"] == [{"name": "set_price", "available": False}]
    assert desk.prepare().code == "not_trusted"


@pytest.mark.parametrize(("said", "verdict"), [("25.00", "verified"), ("52.00", "findings")])
def test_an_answers_figures_are_traced_to_the_diff(desk, said, verdict):
    turn = desk.agent.post("/turns", question="Raise the kettle's price.").data["turn"]
    desk.prepare(turn=turn)
    answer = desk.agent.post(f"/turns/{turn}/answer", answer=f"The price would go from 20.00 to {said}.")
    assert answer.data["verdict"] == verdict


ODD = st.sampled_from(
    [None, True, -1, 10**30, 1e300, 0.1, "", " ", "\x00", "💥", "1e9", "0001-01-01T00:00:00+09:00", {}]
)


def test_no_odd_value_is_a_server_error_and_whatever_is_shown_is_what_is_stored(new_desk):
    desk = new_desk(KINDS, name="fill", entity="thing", attributes=list(VALUES), posture="enforce", max_rows=2)
    good = st.sampled_from([value for value, _ in VALUES.values()])

    @settings(max_examples=120)
    @given(st.just(1) | st.just(1) | ODD | st.lists(ODD, max_size=2), st.sampled_from(list(VALUES)), ODD | good)
    def holds(key, name, value):
        prepared = desk.ask("fill", {"id": key}, {name: value})
        last = desk.confirm(prepared) if prepared.status == "success" else prepared
        assert last.http < 500, last
        if last.status == "success":
            assert changes(desk.on(prepared, "undo"))[0][1] == changes(prepared)[0][2]

    holds()


def test_what_the_column_could_not_hold_is_refused_before_anyone_is_asked(people, postgres):
    more = """CREATE TABLE odd (
        id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, code varchar(3) NOT NULL, small smallint, rate numeric(3, 1),
        free numeric, cash money, doc jsonb
    ); INSERT INTO odd (code, doc) VALUES ('a', '{"a": 1}')"""
    attributes = ["code", "small", "rate", "free", "cash", "doc"]
    desk = Desk(people, Shop(postgres, more), entity="odd", attributes=attributes, posture="enforce")
    misfits = {"code": "long", "small": 32768, "rate": 100, "free": 0.12345678901234568, "doc": "{", "cash": {}}
    assert {desk.ask("set_price", {"id": 1}, dict([each])).code for each in misfits.items()} == {"outside_domain"}
    assert desk.ask("set_price", {"id": 1}, {"doc": '{"a":1}'}).code == "no_change"
    done = desk.perform(desk.ask("set_price", {"id": 1}, {"cash": "2.005", "rate": "-99.9"}))
    assert changes(done) == [("cash", None, "$2.01"), ("rate", None, "-99.9")]
    desk.sign(name="add", entity="odd", operation="insert", attributes=attributes)
    assert "needs code" in desk.ask("add", values={"small": 1}).message
    assert "numbers id itself" in desk.ask("add", {"id": 5}, {"code": "b"}).message


def test_sqlite_loses_no_digit_and_no_bytes(people, tmp_path):
    more = (
        "CREATE TABLE odd (id integer PRIMARY KEY, big decimal(20, 2), raw blob); INSERT INTO odd VALUES (1, 1, x'00')"
    )
    desk = Desk(people, Shop(tmp_path, more), entity="odd", attributes=["big", "raw"])
    asked = [{"big": "123456789012345678.91"}, {"raw": "beef"}]
    assert {desk.ask("set_price", {"id": 1}, values).code for values in asked} == {"outside_domain"}


def test_a_condition_can_read_the_clock(new_desk):
    tests = ["new.day is distinct from old.day", "new.day > current_date", "coalesce(zoned < current_timestamp, true)"]
    desk = new_desk(KINDS, entity="thing", attributes=["day"], conditions=tests)
    if desk.shop.has_roles:
        desk.sign(entity="thing", attributes=["day"], conditions=[*tests, "new.day < now() + interval '500 years'"])
        assert desk.ask("set_price", {"id": 1}, {"day": "2999-01-01"}).code == "condition_failed"
    codes = [desk.ask("set_price", {"id": 1}, {"day": day}).code for day in ("2001-01-01", "2200-01-01")]
    assert codes == ["condition_failed", None]


def test_a_domain_means_what_was_typed(desk):
    text = yaml.safe_dump(desk.shop.action(attributes={"note": "DOMAIN"}))
    text = text.replace("DOMAIN", "{values: [010, 1.10, 17:30, 0x1F, no, +44, 1_000, 2024-01-01]}")
    assert desk.people.admin.post("/definitions", text=text, sign=True).status == "success"
    (slot,) = desk.agent.get("/actions").data["actions"][0]["terms"]["attributes"]
    assert slot["values"] == ["010", "1.10", "17:30", "0x1F", "no", "+44", "1000", "2024-01-01"]
