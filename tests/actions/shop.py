"""A small warehouse that actions can write to, on either engine.

shop = Shop(postgres)  # or Shop(tmp_path), in a test that has a store
shop.sign()  # set_price: defined, given its rights, and signed
shop.sign(name="drop", operation="delete", attributes={}, undo=True)
"""

import os
from pathlib import Path

from apps.actions.models import Action
from apps.actions.workbench import read_access
from apps.ontology.models import Ontology
from apps.ontology.selectors import knowledge_at
from apps.ontology.services import NewConnection, connect
from apps.trust import validation
from tests.support.cast import OPERATOR, connect_as, define
from tests.support.warehouses import run_sql

SCHEMA = """
CREATE TABLE item (
    id {serial} PRIMARY KEY, name text NOT NULL UNIQUE, price numeric(8, 2) NOT NULL CHECK (price >= 0),
    status text NOT NULL DEFAULT 'listed', note text
);
CREATE TABLE sale (id {serial} PRIMARY KEY, item_id integer NOT NULL REFERENCES item, quantity integer NOT NULL);
INSERT INTO item (name, price) VALUES ('kettle', 20), ('teapot', 12.5), ('mug', 4), ('tray', 9.99);
INSERT INTO sale (item_id, quantity) VALUES (1, 2), (1, 1), (2, 5);
"""

ACTION = {
    "kind": "action",
    "name": "set_price",
    "ontology": "store",
    "connection": "store_writer",
    "entity": "item",
    "operation": "update",
    "attributes": {"price": {"min": 0, "max": 100}},
}


class Shop:
    """The ontology `store`, read by one login, and the connection `store_writer`, whose login has no right at all."""

    def __init__(self, place, more=""):
        """`place` is the `postgres` fixture or a folder. `more` is SQL to run before connecting."""
        # Roles belong to the server, which tests share.
        self.mark, self.has_roles = os.urandom(4).hex(), not isinstance(place, Path)
        self.reader, self.writer = f"reader_{self.mark}", f"writer_{self.mark}"
        if self.has_roles:
            logins = f'CREATE ROLE "{self.reader}" LOGIN IN ROLE pg_read_all_data; CREATE ROLE "{self.writer}" LOGIN;'
            self.url = place.database(logins + SCHEMA.format(serial="serial") + more)
            database = self.url.rpartition("/")[2]
            self.reader_url, self.writer_url = place.url(database, self.reader), place.url(database, self.writer)
        else:
            self.url = self.reader_url = self.writer_url = f"sqlite:///{place / self.mark}"
            self.sql(SCHEMA.format(serial="integer") + more)
        self.refresh()
        connect(OPERATOR, NewConnection(name="store_writer", url=self.writer_url, ontology=False))

    def sql(self, script):
        """As the warehouse's owner. A single SELECT returns its rows."""
        return run_sql(self.url, script)

    def refresh(self):
        return connect_as("store", self.reader_url)

    def entities(self):
        return knowledge_at("store", Ontology.objects.get(name="store").revision).facts.entities

    def role(self, action="set_price"):
        return f"{action}_{self.mark}"

    def action(self, **overrides):
        """A definition. Each action has a role of its own, unless one is given."""
        role = {"role": self.role(overrides.get("name", "set_price"))} if self.has_roles else {}
        return ACTION | role | overrides

    def define(self, **overrides):
        define(action := self.action(**overrides))
        return action

    def grant(self, **overrides):
        """Defines it, and runs what `assay grants` prints."""
        action = self.define(**overrides)
        self.sql(read_access(OPERATOR, action["name"]).script)
        return action

    def sign(self, **overrides):
        define(action := self.grant(**overrides), sign=True)
        return action

    def report(self, name="set_price", mode="live"):
        return validation.validate(Action.objects.get(name=name), mode)
