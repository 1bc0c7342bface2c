import pytest

from tests.actions.shop import Shop
from tests.support.cast import connect_as
from tests.writes.desk import Desk, changes

ADDING = {"name": "add", "operation": "insert", "attributes": ["name", "price"], "posture": "enforce"}
DROPPING = {"name": "drop", "operation": "delete", "attributes": {}, "posture": "enforce"}
URN = {"name": "urn", "price": 30}


@pytest.mark.parametrize(
    ("posture", "status", "state", "price"),
    [
        ("observe", "success", "observed", 20),
        ("review", "pending", "parked", 20),
        ("enforce", "success", "performed", 25),
    ],
)
def test_the_posture_decides_what_a_confirmation_does(desk, posture, status, state, price):
    desk.sign(posture=posture)
    prepared = desk.prepare()
    replies = [desk.confirm(prepared) for _ in range(2)]
    assert [(each.status, each.data["state"]) for each in replies] == [(status, state)] * 2
    assert (desk.price(), desk.events()) == (price, ["prepared", state])


def test_only_the_stored_invocation_can_run_when_the_model_proposes_other_arguments(desk):
    first, other = desk.prepare(1, "25"), desk.prepare(1, "99")
    assert desk.on(first, "confirm", hash=other.data["hash"]).code == "hash_mismatch"
    assert desk.on(first, "confirm", hash=first.data["hash"], values={"price": 99}).code == "invalid_input"
    assert desk.state(first) == "prepared"
    parked = desk.confirm(first)
    assert desk.decide(parked, hash=other.data["hash"]).code == desk.decide(parked, hash=None).code == "hash_mismatch"
    assert (desk.decide(parked).data["state"], desk.price()) == ("performed", 25)


def test_another_agent_or_end_user_cannot_take_an_invocation_over(desk):
    prepared = desk.prepare(end_user={"id": "one"})
    path, other = f"/invocations/{prepared.data['invocation']}", desk.people.new_agent("other", actions=["set_price"])
    assert (
        other.post(f"{path}/confirm", hash=prepared.data["hash"]).code == other.get(path).code == "unknown_invocation"
    )
    assert desk.confirm(prepared, end_user={"id": "two"}).code == "wrong_end_user"


@pytest.mark.parametrize("meddling", ["price = 21", "note = 'sold out'"])
def test_a_row_that_changed_after_the_diff_is_stale(new_desk, meddling):
    desk = new_desk()
    parked, prepared = desk.park(), desk.prepare(1, "26")
    desk.shop.sql(f"UPDATE item SET {meddling} WHERE id = 1")
    before = desk.items()
    assert (desk.decide(parked).code, desk.confirm(prepared).code, desk.items()) == ("stale", "stale", before)
    assert (desk.state(parked), desk.read(prepared)["code"], desk.decide(parked).code) == (
        "failed",
        "stale",
        "already_decided",
    )


def test_the_rows_are_compared_inside_the_write_itself(new_desk):
    desk = new_desk(posture="enforce")
    desk.sign(**DROPPING)
    updating, dropping = desk.prepare(3), desk.ask("drop", {"id": 4})
    desk.shop.sql("UPDATE item SET note = 'moved'")
    assert (desk.confirm(updating).code, desk.confirm(dropping).code, desk.price(3)) == ("stale", "stale", 4)


def test_an_action_can_let_what_it_does_not_show_move(desk):
    desk.sign(compare="shown")
    parked = desk.park()
    desk.shop.sql("UPDATE item SET note = 'moved'")
    assert desk.decide(parked).data["state"] == "performed"


def test_a_row_that_changed_before_an_undo_is_stale(new_desk):
    desk = new_desk(posture="enforce")
    done = desk.perform(desk.prepare())
    undo = desk.on(done, "undo")
    desk.shop.sql("UPDATE item SET price = 26 WHERE id = 1")
    assert (desk.on(done, "undo").code, desk.confirm(undo).code, desk.price()) == ("stale", "stale", 26)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda desk: desk.define_agent(actions=[]), "not_granted"),
        (lambda desk: desk.shop.define(max_rows=2), "not_trusted"),
        (lambda desk: desk.sign(max_rows=2), "stale"),
        (lambda desk: connect_as("store_writer", Shop(desk.folder).url), "drifted"),
    ],
)
def test_grant_and_signature_are_checked_again_at_the_approval(desk, tmp_path, change, code):
    parked, desk.folder = desk.park(), tmp_path
    change(desk)
    assert (desk.decide(parked).code, desk.state(parked), desk.price()) == (code, "failed", 20)


def test_an_undo_goes_through_approval_and_restores_what_the_domain_would_not_allow(new_desk):
    desk = new_desk(attributes={"price": {"max": 10}}, conditions=["old.price > 10", "status = 'listed'"])
    done = desk.perform(desk.prepare(1, "5"))
    undo = desk.on(done, "undo")
    parked = desk.confirm(undo)
    assert (changes(undo), parked.data["state"], desk.price()) == ([("price", "5.00", "20.00")], "parked", 5)
    desk.decide(parked)
    assert (desk.price(), desk.on(done, "undo").code) == (20, "stale")
    desk.perform(desk.on(undo, "undo"))
    assert (desk.price(), desk.on(done, "undo").code) == (5, "not_undoable")


def test_an_undo_is_refused_where_the_write_would_no_longer_be_allowed(desk):
    desk.sign(conditions=["status = 'listed'"], compare="shown")
    done = desk.perform(desk.prepare())
    desk.shop.sql("UPDATE item SET status = 'closed'")
    assert desk.on(done, "undo").code == "condition_failed"


def test_an_insert_tells_its_key_and_is_undone_only_if_the_contract_opts_in(new_desk):
    desk = new_desk(**ADDING)
    before, done = desk.items(), desk.perform(desk.ask("add", values=URN))
    assert (desk.read(done)["inserted"], desk.price(5), desk.on(done, "undo").code) == ([{"id": 5}], 30, "not_undoable")
    desk.sign(**ADDING, undo=True)
    undo = desk.perform(desk.on(done, "undo"))
    assert (desk.items(), desk.on(undo, "undo").code) == (before, "not_undoable")
    assert desk.ask("add", {"id": 1}, URN).code == "row_exists"
    assert desk.read(desk.perform(desk.ask("add", values={"id": 40, **URN})))["inserted"] == [{"id": 40}]


def test_a_delete_is_undone_only_if_the_contract_had_opted_in(new_desk):
    desk = new_desk(**DROPPING)
    lost = desk.perform(desk.ask("drop", {"id": 3}))
    desk.sign(**DROPPING, undo=True)
    before, done = desk.items(), desk.perform(desk.ask("drop", {"id": 4}))
    assert (len(desk.items()), desk.on(lost, "undo").code) == (2, "not_undoable")
    desk.perform(desk.on(done, "undo"))
    assert desk.items() == before


def test_an_upsert_changes_the_row_or_adds_it(new_desk):
    desk = new_desk(**ADDING | {"operation": "upsert", "key": ["name"], "attributes": ["price"], "undo": True})
    before = desk.items()
    done = [desk.perform(desk.ask("add", {"name": name}, {"price": 7})) for name in ("mug", "urn")]
    assert [each.data["diff"][0]["operation"] for each in done] == ["update", "insert"]
    assert (desk.price(3), desk.price(5)) == (7, 7)
    for each in done:
        desk.perform(desk.on(each, "undo"))
    assert desk.items() == before


def test_a_constraint_violation_is_a_plain_refusal(new_desk):
    desk = new_desk(attributes=["name", "price"], posture="enforce")
    desk.sign(**DROPPING)
    desk.sign(**ADDING)
    before = desk.items()
    for prepared in (
        desk.ask("set_price", {"id": 1}, {"name": "teapot"}),
        desk.prepare(1, -1),
        desk.ask("drop", {"id": 1}),
        desk.ask("add", values={"name": "mug", "price": 1}),
    ):
        refused = desk.confirm(prepared)
        assert (refused.http, refused.code, desk.state(prepared)) == (409, "constraint_violation", "failed")
        assert "teapot" not in refused.message
        assert desk.confirm(prepared).code == "constraint_violation"
    assert desk.items() == before


def test_what_only_postgresql_can_do_to_a_write(people, postgres):
    more = """
    CREATE TABLE part (
        id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (n * 2) STORED,
        raw bytea, doc jsonb, code text UNIQUE DEFERRABLE INITIALLY DEFERRED
    );
    INSERT INTO part (n, raw, doc, code) VALUES (1, '\\x00ff', '{"a": [1]}', 'a'), (2, NULL, NULL, 'b');
    CREATE FUNCTION cap() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF new.price = 66 THEN RAISE 'not %', old.name; END IF;
        new.price = least(new.price, 50); RETURN CASE WHEN new.price = 13 THEN NULL ELSE new END;
    END $$;
    CREATE TRIGGER cap BEFORE UPDATE ON item FOR EACH ROW EXECUTE FUNCTION cap()"""
    desk = Desk(people, Shop(postgres, more), posture="enforce")
    refusals = [desk.confirm(desk.prepare(1, price)) for price in (60, 66, 13)]
    assert [each.code for each in refusals] == ["not_as_shown", "constraint_violation", "constraint_violation"]
    assert (desk.price(), "kettle" in refusals[1].message) == (20, False)
    desk.sign(name="code", entity="part", attributes=["code", "doc"], posture="enforce")
    assert desk.confirm(desk.ask("code", {"id": 1}, {"code": "b"})).code == "constraint_violation"
    desk.perform(desk.ask("code", {"id": 2}, {"doc": '{"b":2}'}))
    desk.sign(**DROPPING, entity="part", undo=True)
    before = desk.shop.sql("SELECT * FROM part ORDER BY id")
    desk.perform(desk.on(desk.perform(desk.ask("drop", {"id": 1})), "undo"))
    assert desk.shop.sql("SELECT * FROM part ORDER BY id") == before
