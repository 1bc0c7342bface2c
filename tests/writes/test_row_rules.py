import pytest

from tests.support.cast import define

OURS, THEIRS = {"id": "a", "status": "listed"}, {"id": "b", "status": "retired"}
PRODUCT = {
    "kind": "product",
    "name": "stock",
    "ontology": "store",
    "entities": {"item": ["name"], "sale": []},
    "row_rules": [{"attribute": "item.status", "equals": "end_user.status"}],
}


@pytest.fixture
def desk(new_desk):
    desk = new_desk("UPDATE item SET status = 'retired' WHERE id = 2", attributes=["price", "status"], compare="shown")
    define(PRODUCT, sign=True)
    desk.define_agent(products=["stock"])
    return desk


def test_a_diff_shows_no_row_that_a_rule_hides(desk):
    assert desk.prepare(1).code == "end_user_required"
    hidden, absent = desk.prepare(2, "12.5", end_user=OURS), desk.prepare(99, end_user=OURS)
    assert (hidden.code, hidden.message) == (absent.code, absent.message)
    done = desk.perform(desk.prepare(2, end_user=THEIRS))
    assert desk.on(done, "undo").code == "end_user_required"
    assert desk.on(done, "undo", end_user=THEIRS | {"status": "listed"}).code == "out_of_scope"


def test_a_write_gives_no_row_to_another_end_user(desk):
    desk.sign(name="sell", entity="sale", operation="upsert", attributes=["item_id", "quantity"])
    assert desk.ask("set_price", {"id": 1}, {"status": "retired"}, end_user=OURS).code == "out_of_scope"
    asked = [(1, {"item_id": 2}), (3, {"quantity": 9}), (9, {"item_id": 2, "quantity": 1}), (9, {"quantity": 1})]
    codes = [desk.ask("sell", {"id": sale}, values, end_user=OURS).code for sale, values in asked]
    assert codes == ["out_of_scope", "row_exists", "out_of_scope", "invalid_input"]
    for sale, values in [(1, {"item_id": 3}), (2, {"quantity": 9}), (9, {"item_id": 4, "quantity": 1})]:
        desk.perform(desk.ask("sell", {"id": sale}, values, end_user=OURS))


def test_the_rules_are_tested_again_at_the_approval(desk):
    parked = desk.park(1, end_user=OURS)
    desk.shop.sql("UPDATE item SET status = 'retired'")
    assert (desk.decide(parked).code, desk.price()) == ("out_of_scope", 20)


def test_a_table_that_hangs_from_a_ruled_one_is_closed_until_the_product_lists_it(desk):
    define(PRODUCT | {"entities": {"item": ["name"]}}, sign=True)
    desk.sign(name="sell", entity="sale", attributes=["quantity"])
    assert "Add sale" in desk.ask("sell", {"id": 1}, {"quantity": 9}, end_user=OURS).message


def test_others_rows_neither_count_against_the_bound_nor_can_be_made_by_a_computed_column(new_desk):
    more = """
    CREATE TABLE post (id integer PRIMARY KEY, raw text, status text GENERATED ALWAYS AS (lower(raw)) STORED);
    CREATE TABLE pad (status text, n integer, body text, PRIMARY KEY (status, n));
    INSERT INTO post (id, raw) VALUES (1, 'Listed');
    INSERT INTO pad VALUES ('a', 1, ''), ('b', 1, ''), ('c', 1, ''), ('listed', 1, '')"""
    desk = new_desk(more, name="edit", entity="pad", attributes=["body"], max_rows=2)
    desk.sign(name="repost", entity="post", attributes=["raw"])
    for entity in ("pad", "post"):
        rules = [{"attribute": f"{entity}.status", "equals": "end_user.status"}]
        define(PRODUCT | {"name": entity, "entities": {entity: ["status"]}, "row_rules": rules}, sign=True)
    desk.define_agent(products=["pad", "post"])
    (line,) = desk.ask("edit", {"n": 1}, {"body": "x"}, end_user=OURS).data["diff"]
    assert line["key"] == {"status": "listed", "n": 1}
    assert desk.ask("repost", {"id": 1}, {"raw": "Retired"}, end_user=OURS).code == "out_of_scope"
