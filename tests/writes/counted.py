"""A desk whose warehouse counts each real write with a trigger, so that Assay's record can be held against it."""

import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import count

import psycopg

from apps.evidence.audit import check_ledger
from apps.inbox.models import Item
from apps.ontology.services import NewConnection, connect
from apps.writes.models import Act, Invocation
from apps.writes.performing import settle_due
from tests.actions.shop import Shop
from tests.support.cast import OPERATOR
from tests.writes.desk import Desk

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
# As it goes over the wire, where it cannot be taken for READ COMMITTED.
COMMIT = b"COMMIT\0"
ADDING = {"name": "add", "operation": "insert", "attributes": ["name", "price"], "undo": True}

_STOCK = """
WITH RECURSIVE n (i) AS (SELECT 5 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
INSERT INTO item (name, price) SELECT 'item ' || i, 20 FROM n;
CREATE TABLE tally (name text, price numeric);
"""
_POSTGRESQL = """
CREATE FUNCTION count_it() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS
$$ BEGIN INSERT INTO public.tally VALUES (new.name, new.price); RETURN new; END $$;
CREATE TRIGGER counted AFTER INSERT OR UPDATE ON item FOR EACH ROW EXECUTE FUNCTION count_it();
"""
_SQLITE = "".join(
    f"CREATE TRIGGER counted_{verb} AFTER {verb} ON item BEGIN INSERT INTO tally VALUES (new.name, new.price); END;"
    for verb in ("insert", "update")
)


class CountedDesk(Desk):
    def __init__(self, people, place, relay=None, **action):
        """With a relay, writes go through it."""
        shop = Shop(place, _STOCK + (_POSTGRESQL if hasattr(place, "port") else _SQLITE))
        if relay:
            url = shop.writer_url.replace(f":{place.port}/", f":{relay.port}/")
            connect(OPERATOR, NewConnection(name="store_writer", url=url, ontology=False))
        super().__init__(people, shop, **action)
        self.relay, self.unused_rows = relay, count(5)

    def fresh(self, **more):
        """A prepared change to a row that no other touches."""
        return self.prepare(next(self.unused_rows), **more)

    def on_the_brink(self, prepared=None):
        """An invocation, and the one call that it still takes to write it: a confirmation, or else an approval."""
        prepared = prepared or self.fresh()
        if self.posture == "enforce":
            return prepared, lambda: self.confirm(prepared)
        parked = self.confirm(prepared)
        return prepared, lambda: self.decide(parked)

    def sign(self, **action):
        self.posture = action.get("posture", "review")
        super().sign(**action)

    def times_written(self, prepared):
        """For each row of its diff, how often the warehouse has stored that price there."""
        names = {each["after"] for each in prepared.data["diff"] if each["attribute"] == "name"}
        return [
            self.shop.sql(f"SELECT count(*) FROM tally WHERE name = '{name}' AND price = {each['after']}")[0][0]
            for each in prepared.data["diff"]
            if each["attribute"] == "price"
            for name in names or [f"item {each['key']['id']}"]
        ]

    def outcome(self, prepared):
        """Its state, once the warehouse, the act log and the inbox have been seen to say the same."""
        found = Invocation.objects.get(id=prepared.data["invocation"])
        assert set(self.times_written(prepared)) == {int(found.state == "performed")}, found.state
        events = list(Act.objects.filter(invocation=found.id).order_by("id").values_list("event", flat=True))
        ending = [] if found.state in ("prepared", "parked", "performing") else [found.state]
        assert events == ["prepared", *["parked"] * bool(found.item), *ending]
        items = list(Item.objects.filter(reference=found.id).values_list("state", flat=True))
        assert items == [{"parked": "open", "performing": "approved"}.get(found.state, found.state)] * bool(found.item)
        return found.state

    def check_ledger(self):
        assert check_ledger(OPERATOR).records

    @contextmanager
    def rows_locked(self):
        """By somebody else's transaction, which writes nothing."""
        if self.shop.has_roles:
            with psycopg.connect(self.shop.url) as link:
                link.execute("SELECT FROM item FOR UPDATE")
                yield
        else:
            with closing(sqlite3.connect(self.shop.url.removeprefix("sqlite:///"))) as link:
                link.execute("BEGIN IMMEDIATE")
                yield

    def waiting_for_locks(self):
        sql = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
        return self.shop.sql(sql)[0][0]


def end_leases():
    Invocation.objects.filter(state="performing").update(due_at=LONG_AGO)


def recover():
    """What the worker does once the leases have run out."""
    end_leases()
    settle_due()


def said(reply):
    """The invocation's state, from the reply to a confirmation or to an approval, or else the refusal's code."""
    return reply.code or reply.data.get("detail", reply.data)["state"]
