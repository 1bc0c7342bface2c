import pytest

from apps.core.refusal import Refusal
from apps.ontology.services import NewConnection, connect
from tests.actions.shop import SCHEMA, Shop
from tests.support.cast import OPERATOR, define
from tests.support.warehouses import run_sql

RULES = ["A1", "A2", "A3", "A4", "A5", "A6"]
INSERT = {"operation": "insert", "attributes": ["name", "price"]}
UPSERT = {"operation": "upsert", "key": ["name"], "attributes": ["price"]}
DELETE = {"operation": "delete", "attributes": {}}
ON_PARTS = {"entity": "part", "attributes": ["size"]}
REFUSING = "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'fired'; END $$;"


@pytest.fixture
def postgres_shop(postgres, store):
    return lambda more="": Shop(postgres, more)


def found(shop, level="blocked", **action):
    """What the gate says of an action that has been given its rights, a line to an objection."""
    shop.grant(**action)
    return "\n".join(shop.report().at(level))


def trigger(shop, name, verb, table="item"):
    """One that refuses whatever fires it."""
    if shop.has_roles:
        function = REFUSING.replace("CREATE", "CREATE OR REPLACE")
        shop.sql(f"{function} CREATE TRIGGER {name} BEFORE {verb} ON {table} EXECUTE FUNCTION refuse()")
    else:
        shop.sql(f"CREATE TRIGGER {name} BEFORE {verb} ON {table} BEGIN SELECT raise(ABORT, 'fired'); END")


def test_each_operation_passes_with_its_statements_and_writes_nothing(shop):
    before = shop.sql("SELECT * FROM item ORDER BY id")
    for name, action, forward, back in (
        ("change", {"conditions": ["new.price <= old.price * 2"]}, ["UPDATE"], ["UPDATE"]),
        ("add", INSERT, ["INSERT"], []),
        ("lend", INSERT | {"undo": True}, ["INSERT"], ["DELETE"]),
        ("put", UPSERT | {"undo": True}, ["UPDATE", "INSERT"], ["UPDATE", "DELETE"]),
        ("drop", DELETE | {"undo": True, "conditions": ["status <> 'sold'"]}, ["DELETE"], ["INSERT"]),
    ):
        shop.sign(name=name, **action)
        report = shop.report(name)
        assert (report.mode, report.rules, report.objections) == ("live", RULES, [])
        assert [[sql.split()[0] for sql in report.detail[way]] for way in ("statements", "undo")] == [forward, back]
        assert report.canonical() == shop.report(name).canonical()
    assert shop.sql("SELECT * FROM item ORDER BY id") == before
    assert shop.sql(f"SELECT count(*) FROM {'assay_ledger.acts' if shop.has_roles else 'assay_acts'}") == [(0,)]


def test_structural_mode_asks_no_warehouse_and_says_so(store, tmp_path):
    shop = Shop(tmp_path)
    shop.define()
    (tmp_path / shop.mark).unlink()
    report = shop.report(mode="structural")
    assert (report.rules, report.at("blocked")) == (["A1", "A2", "A4"], [])
    assert "the proof is partial" in report.at("caveat")[0]
    with pytest.raises(Refusal, match="cannot be reached"):
        shop.report()


def test_a_contract_that_the_ontology_has_left_behind_blocks_under_its_rule(shop):
    shop.grant(attributes=["note"])
    shop.sql("ALTER TABLE item DROP COLUMN note")
    assert shop.report().at("blocked")[0].startswith("A2: the column behind item.note is gone. Run `assay ontology")
    shop.refresh()
    for mode in ("live", "structural"):
        assert shop.report(mode=mode).at("blocked")[0].startswith("A2: item has no attribute 'note'")


def test_a1_wants_the_frozen_table_behind_the_write_connection(shop):
    shop.grant(entity="sale", attributes=["quantity"])
    shop.sql("ALTER TABLE sale RENAME TO sold")
    assert "A1: the connection store_writer finds no table" in shop.report().at("blocked")[0]
    shop.sql("CREATE VIEW sale AS SELECT * FROM sold")
    assert "A1: the table behind sale is no longer a plain table" in found(shop, entity="sale", attributes=["quantity"])


def test_a1_says_when_writes_go_to_another_database(shop, postgres, tmp_path):
    shop.url = postgres.database() if shop.has_roles else f"sqlite:///{tmp_path}/copy"
    run_sql(shop.url, SCHEMA.format(serial="serial" if shop.has_roles else "integer"))
    connect(OPERATOR, NewConnection(name="copy", url=shop.url, ontology=False))
    assert found(shop, "caveat", connection="copy").startswith("A1: copy is to another database")
    assert shop.report().at("blocked") == []


def test_a2_blocks_a_changed_type_and_a_lost_enum_label(postgres_shop):
    shop = postgres_shop("CREATE TYPE size AS ENUM ('s', 'm'); CREATE TABLE part (id int PRIMARY KEY, size size)")
    assert found(shop, **ON_PARTS) == ""
    shop.sql("ALTER TYPE size RENAME VALUE 'm' TO 'l'; ALTER TABLE part ALTER id TYPE text")
    report = shop.report()
    assert [each.split(". ")[0] for each in report.at("blocked")] == [
        "A2: the action allows size to be m, which its type does not",
        "A2: the column behind part.id was integer and is now text",
    ]
    assert report.at("caveat") == ["A2: the type of size allows l, which the ontology lacks."]


def test_a2_blocks_an_undo_that_would_lose_a_column(shop):
    shop.sql("ALTER TABLE item ADD COLUMN colour text")
    assert found(shop, **DELETE) == ""
    assert "A2: the ontology lacks the column colour, so an undo would lose" in found(shop, **DELETE, undo=True)


def test_a2_keeps_generated_columns_out_of_every_write(new_shop):
    shop = new_shop("CREATE TABLE part (id int PRIMARY KEY, size int, twice int GENERATED ALWAYS AS (size * 2) STORED)")
    assert found(shop, entity="part", **DELETE, undo=True) == ""
    detail = shop.report().detail
    assert (detail["computed"], '("id", "size")' in detail["undo"][0]) == (["twice"], True)
    for attributes in (["twice"], ["size", "twice"]):
        assert "A2: the warehouse generates twice" in found(shop, entity="part", attributes=attributes)


def test_a2_leaves_an_identity_to_the_warehouse_except_in_an_undo(postgres_shop):
    shop = postgres_shop("CREATE TABLE part (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, size int)")
    shop.sign(name="add", operation="insert", **ON_PARTS)
    shop.sign(name="drop", entity="part", **DELETE, undo=True)
    assert (shop.report("add").objections, shop.report("drop").objections) == ([], [])
    assert '("size") VALUES' in shop.report("add").detail["statements"][0]
    assert "the warehouse generates id. Name another `key`" in found(shop, operation="upsert", **ON_PARTS)


def test_a2_names_what_cannot_be_left_empty(shop):
    caveats = found(shop, "caveat", attributes={"price": {"nullable": True}, "note": {"nullable": True}})
    assert caveats == "A2: price is `nullable`, but the warehouse will refuse to leave it empty."
    shop.grant(name="add", operation="insert", key=["name"], attributes=["note"])
    assert shop.report("add").at("blocked") == [
        "A2: a new row needs a value for price, which has no default. Add it to `attributes`."
    ]
    trigger(shop, "fills", "INSERT")
    assert (shop.report("add").at("blocked"), "Unless a trigger" in shop.report("add").at("caveat")[0]) == ([], True)


def test_a3_measures_a_key_that_no_constraint_backs(shop):
    assert found(shop, key=["status"]).startswith("A3: rows of item share (status)")
    shop.sql("UPDATE item SET note = name WHERE id < 3")
    assert found(shop, key=["note"]) == ""
    assert shop.report().at("caveat")[0].startswith("A3: (note) was measured unique, but no constraint keeps it so")


def test_a3_blocks_when_a_frozen_constraint_has_gone(new_shop):
    shop = new_shop("CREATE TABLE part (code text, size int); CREATE UNIQUE INDEX one ON part (code)")
    shop.sign(key=["code"], **ON_PARTS)
    shop.sql("DROP INDEX one")
    assert "A3: the table behind part has lost its unique constraint on code" in shop.report().at("blocked")[0]


def test_a3_says_that_a_table_with_no_key_can_take_a_row_twice(new_shop):
    shop = new_shop("CREATE TABLE part (size int)")
    shop.sign(operation="insert", **ON_PARTS)
    assert shop.report().at("caveat")[0].startswith("A3: it has no key")


def test_a4_blocks_a_condition_that_only_the_warehouse_can_fault(postgres_shop):
    shop = postgres_shop("CREATE TYPE size AS ENUM ('s'); CREATE TABLE part (id int PRIMARY KEY, size size)")
    assert found(shop, conditions=["id > 0", "old.size <> 'xl'"], **ON_PARTS).startswith("A4: condition 2 fails")
    assert shop.report().at("caveat") == []


def test_a5_blocks_only_the_cascades_that_the_action_could_start(new_shop):
    shop = new_shop(
        "CREATE TABLE photo (item_id int REFERENCES item ON DELETE CASCADE);"
        "CREATE TABLE label (item text REFERENCES item (name) ON UPDATE SET NULL)"
    )
    for name, action, cause in (
        ("price", {}, None),
        ("add", INSERT, None),
        ("rename", {"attributes": ["name"]}, "changing name would cascade to label"),
        ("drop", DELETE, "deleting a row would cascade to photo"),
        ("lend", INSERT | {"undo": True}, "undoing an insert would cascade to photo"),
    ):
        shop.grant(name=name, **action)
        blocks = [each.split(",")[0] for each in shop.report(name).at("blocked")]
        assert blocks == ([f"A5: {cause}"] if cause else []), name


def test_a5_names_the_triggers_that_would_fire_and_fires_none(shop):
    trigger(shop, '"insert or delete"', "UPDATE OF price")
    trigger(shop, "update_stock", "DELETE")
    trigger(shop, "elsewhere", "UPDATE", "sale")
    assert found(shop) == ""
    assert [each.split(". ")[0] for each in shop.report().at("caveat")] == [
        "A5: the trigger insert or delete fires on update"
    ]


def test_a5_blocks_a_rewrite_rule_and_names_row_security(postgres_shop):
    shop = postgres_shop("CREATE RULE keep AS ON DELETE TO item DO INSTEAD NOTHING")
    shop.sign()
    shop.sql(
        f"ALTER TABLE item ENABLE ROW LEVEL SECURITY; CREATE POLICY cheap ON item TO {shop.role()} USING (price < 5);"
        f"CREATE POLICY theirs ON item TO {shop.reader} USING (true)"
    )
    assert shop.report().at("caveat") == [
        "A5: row security limits the rows that the role sees and writes, by the policy cheap."
    ]
    assert "A5: the rule keep rewrites the statement" in found(shop, **DELETE)


def test_a5_sees_a_partitions_trigger_and_passes_a_partitioned_table(postgres_shop):
    shop = postgres_shop(
        "CREATE TABLE part (id int PRIMARY KEY, size int) PARTITION BY RANGE (id);"
        "CREATE TABLE part_rest PARTITION OF part DEFAULT"
    )
    trigger(shop, "deep", "UPDATE", "part_rest")
    shop.sign(**ON_PARTS)
    assert [each.split(". ")[0] for each in shop.report().at("caveat")] == ["A5: the trigger deep fires on update"]


def test_a5_blocks_a_statement_that_the_warehouse_cannot_plan(new_shop):
    shop = new_shop("CREATE TABLE part (id json, size int)")
    if not shop.has_roles:
        shop.sql("CREATE TRIGGER broken AFTER UPDATE ON part BEGIN DELETE FROM nowhere; END")
    assert "A5: the UPDATE fails. The warehouse rejected the statement" in found(shop, key=["id"], **ON_PARTS)


def test_a5_passes_a_type_that_bars_empty_values_and_says_what_it_could_not_do(postgres_shop):
    shop = postgres_shop("CREATE DOMAIN size int NOT NULL; CREATE TABLE part (id int PRIMARY KEY, size size)")
    shop.sign(**ON_PARTS)
    assert shop.report().at("caveat")[0].startswith("A5: the UPDATE was parsed but not planned")


def test_a_block_stops_the_signing(shop):
    with pytest.raises(Refusal, match="A3: rows of item share") as refused:
        define(shop.grant(key=["status"]), sign=True)
    assert refused.value.code == "blocked"
