"""The warehouse changes after an action has been signed."""

from datetime import timedelta

import pytest
from django.utils import timezone

from apps.actions import drift
from apps.ontology.services import NewConnection, connect
from apps.writes.models import Invocation
from apps.writes.performing import settle_due
from tests.actions.shop import SCHEMA, Shop
from tests.support.cast import OPERATOR
from tests.support.services import postgres_server
from tests.support.warehouses import run_sql
from tests.writes.desk import Desk

DROPPING = {"operation": "delete", "attributes": {}, "undo": True}


def incidents(desk):
    drift.check_all()
    return [fact for item in desk.people.admin.get("/inbox", state="open").data["items"] for fact in item["facts"]]


@pytest.mark.parametrize(
    ("action", "values", "change", "words"),
    [
        (DROPPING, {}, "CREATE TABLE tag (id integer REFERENCES item ON DELETE CASCADE)", "cascade to tag"),
        (DROPPING, {}, "ALTER TABLE item ADD COLUMN colour text DEFAULT 'red'", "lacks the column colour"),
        (
            {"attributes": ["name"]},
            {"name": "cup"},
            "CREATE TABLE tag (name text REFERENCES item (name) ON UPDATE SET NULL)",
            "hanging name would cascade",
        ),
    ],
)
def test_a_write_that_would_now_do_more_than_its_diff_is_refused(new_desk, action, values, change, words):
    desk = new_desk(**action, posture="enforce")
    prepared = desk.ask("set_price", {"id": 3}, values)
    assert incidents(desk) == []
    desk.shop.sql(change)
    before, refused = desk.items(), desk.confirm(prepared)
    assert (refused.code, words in refused.message, desk.items()) == ("drifted", True, before)
    assert words in incidents(desk)[0]


def test_a_rule_stops_a_write_and_its_incident_clears_when_it_goes(people, postgres):
    desk = Desk(people, Shop(postgres))
    parked = desk.park()
    desk.shop.sql("CREATE RULE also AS ON UPDATE TO item DO ALSO DELETE FROM sale")
    assert (desk.decide(parked).code, len(incidents(desk))) == ("drifted", 1)
    desk.shop.sql("DROP RULE also ON item; ALTER TABLE item ADD COLUMN colour text")
    desk.perform(desk.prepare())
    assert incidents(desk) == []


def test_a_write_never_lands_on_a_copy_of_the_database_that_it_was_proved_on(people, postgres):
    desk = Desk(people, Shop(postgres), posture="enforce")
    prepared, script = desk.prepare(), people.admin.get("/actions/set_price/access").data["script"]
    with postgres_server() as other:
        name = desk.shop.url.rpartition("/")[2]
        run_sql(other.url(), f"CREATE DATABASE {name}")
        run_sql(other.url(name), f'CREATE ROLE "{desk.shop.writer}" LOGIN; {SCHEMA.format(serial="serial")} {script}')
        connect(OPERATOR, NewConnection(name="store_writer", url=other.url(name, desk.shop.writer), ontology=False))
        assert desk.confirm(prepared).code == desk.confirm(desk.prepare()).code == "drifted"
        assert "another database" in incidents(desk)[0]
        assert run_sql(other.url(name), "SELECT price FROM item WHERE id = 1") == [(20,)]


def test_taking_the_role_from_the_login_stops_writes_on_a_link_that_is_open(people, postgres):
    desk = Desk(people, Shop(postgres), posture="enforce")
    prepared = desk.prepare()
    desk.shop.sql(f'REVOKE "{desk.shop.role()}" FROM "{desk.shop.writer}"')
    assert ("assay grants" in desk.confirm(prepared).message, desk.price()) == (True, 20)


def test_a_trigger_that_alters_the_row_afterwards_rolls_the_write_back(desk):
    desk.shop.sql("CREATE TRIGGER cap AFTER UPDATE ON item BEGIN UPDATE item SET price = 22 WHERE price > 22; END")
    assert (desk.decide(desk.park()).code, desk.price()) == ("not_as_shown", 20)


def test_a_write_that_cannot_be_settled_is_an_incident_until_it_can(desk):
    prepared = desk.prepare()
    Invocation.objects.update(state="performing", due_at=timezone.now() - timedelta(minutes=6))
    desk.shop.sql("ALTER TABLE assay_acts RENAME TO elsewhere")
    settle_due()
    assert (desk.state(prepared), "cannot tell" in incidents(desk)[0]) == ("performing", True)
    desk.shop.sql("ALTER TABLE elsewhere RENAME TO assay_acts")
    settle_due()
    assert (desk.read(prepared)["code"], incidents(desk)) == ("interrupted", [])
