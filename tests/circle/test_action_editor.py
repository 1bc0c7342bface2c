import re
from html.parser import HTMLParser

import pytest

from apps.actions.manifest import Domain, Manifest, Threshold
from apps.actions.models import Action
from tests.actions.shop import Shop
from tests.support.browser import HTMX, signed_in, words
from tests.support.cast import define

NEW, EDIT = "/actions/_new?ontology=store", "/actions/set_price/edit"
ODD = 'a "b".<c> d'
CODES = {"item": {"attributes": {"status": {"codes": {"listed": "On sale", "hidden": "", " x, y": ""}}}}}
EVERY_KEY = {
    "description": "\nTwo <b>\r\nlines. ",
    "operation": "upsert",
    "key": ["name"],
    "attributes": {
        "price": {"min": 0, "max": "99.50", "values": [3, "1.50"], "required": True},
        "status": {"values": ["listed", " x, y"], "max_length": 7},
        "note": {"pattern": "[a-z ]* \n", "values": ["", "a, b", "c\nd"], "nullable": True},
        ODD: {},
    },
    "shows": ["status", "id", "status"],
    "conditions": ["new.price > 0\n  and new.price < 50", "name <> '</textarea>'"],
    "max_rows": 5,
    "compare": "shown",
    "undo": True,
    "role": "clerk",
    "posture": "enforce",
    "approvers": ["owner", "approver"],
    "quorum": 2,
    "thresholds": [{"rows_above": 2, "quorum": 1}, {"attribute": "price", "above": 0, "below": -1, "quorum": 2}],
    "expires_after": "90m",
}


class Form(HTMLParser):
    """Sends what a browser would, with any fields typed over."""

    def __init__(self, address, who="admin"):
        super().__init__()
        self.address, self.browser = address, signed_in(who)
        self.load(self.browser.get(address))

    def load(self, page):
        self.page, self.fields, self.open = page, {}, None
        self.feed(page.text)
        return page

    def press(self, act, **typed):
        return self.load(self.browser.post(self.address, {**self.fields, **typed, "act": act}))

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        if tag == "option" and self.open and ("selected" in has or self.open[-1] is None):
            self.open[-1] = has["value"]
        elif tag in ("select", "textarea"):
            self.open = self.fields.setdefault(has["name"], [])
            self.open.append(None)
        elif tag == "input" and "name" in has and "disabled" not in has:
            is_ticked = has.get("type") in ("checkbox", "radio")
            if "checked" in has or not is_ticked:
                value = has.get("value", "on" if is_ticked else "")
                self.fields.setdefault(has["name"], []).append(re.sub("[\r\n]", "", value))

    def handle_data(self, data):
        if self.open and self.lasttag == "textarea":
            self.open[-1] = re.sub("\r?\n", "\r\n", data.removeprefix("\n"))

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None


@pytest.fixture
def shop(people, tmp_path):
    shop = Shop(tmp_path, 'ALTER TABLE item ADD COLUMN "a ""b"".<c> d" boolean;')
    define({"kind": "ontology", "name": "store", "entities": CODES})
    return shop


def saved(name="set_price"):
    return Action.objects.get(name=name).document


def test_every_key_survives_a_round_trip(shop):
    before = shop.define(**EVERY_KEY) and saved()
    assert before.keys() == Manifest.model_fields.keys()
    assert {key for each in before["attributes"].values() for key in each} == Domain.model_fields.keys()
    assert {key for each in before["thresholds"] for key in each} == Threshold.model_fields.keys()
    form = Form(EDIT)
    form.press("find")
    assert (form.press("save").status_code, saved()) == (302, before)


def test_every_key_has_a_control_that_can_clear_it(shop):
    plain = shop.define(attributes=["name"]) and saved()
    blank = Form(EDIT).fields
    shop.define(**EVERY_KEY)
    signed_in("admin").post(EDIT, {**blank, "edition": Form(EDIT).fields["edition"], "act": "save"})
    assert saved() == plain


def test_a_new_action_is_made_from_what_the_ontology_offers(shop):
    form = Form(NEW, "owner")
    page = form.press("find", name="hide", entity="item", connection="store_writer")
    assert ("add_attributes status" in page.text, "add_attributes id" in page.text) == (True, False)
    for name in ("note", "status", "price", ODD):
        form.press(f"add_attributes {name}")
    form.press("remove_attributes note", **{"max-2": "9"})
    assert "listed On sale" in words(form.page)
    assert {key for key in form.fields if key[-1].isdigit()} == {"min-1", "max-1", "values-1"}
    assert "of 2 missing" in words(form.press("check", **{"codes-0": "hidden", "codes-2": "true"}))
    assert not Action.objects.exists()
    form.press("save")
    assert saved("hide")["attributes"] == {
        "status": {"values": ["hidden"]},
        "price": {"max": "9"},
        ODD: {"values": ["true"]},
    }
    assert Action.objects.get().owner.name == "owner"


@pytest.mark.parametrize(
    ("mistake", "beside", "said"),
    [
        ({"name": "set_price"}, "name", "There is already an action set_price"),
        ({"name": "two words"}, "name", "should be up to 64 letters"),
        ({"entity": ""}, "entity", "Choose the table"),
        ({"connection": ""}, "connection", "Choose the connection"),
        ({"min-0": "cheap"}, "values-0", "needs a number"),
        ({"min-0": "9", "max-0": "1"}, "values-0", "above its max"),
        ({"conditions": ["new.price > 0", "prize > 1", "true"]}, "conditions", "in condition 2"),
        ({"max_rows": "9" * 5000}, "max_rows", "integer"),
        ({"approvers": "nobody"}, "approvers", "no person or team named 'nobody'"),
        ({"quorum": "0"}, "quorum", "greater than or equal to 1"),
        ({"threshold_on": "rows", "threshold_quorum": "2"}, "threshold_quorum", "Give the bound"),
        ({"expires_after": "soon"}, "expires_after", "such as 7d"),
    ],
)
def test_a_mistake_is_told_beside_its_field_and_loses_nothing(shop, mistake, beside, said):
    before = shop.define() and saved()
    form = Form(NEW)
    form.press("add_attributes price", name="mine", description="Mine <b>", entity="item", connection="store")
    typed = {**form.fields, **mistake}
    page = form.press("save", **mistake)
    above, _, error = page.text.partition('<p class="error"')
    assert (re.findall(r'name="(?!act")([\w-]+)"', above)[-1], said in words(page), bool(error)) == (beside, True, True)
    for name, values in typed.items():
        if name != "csrfmiddlewaretoken":
            assert {*([values] if isinstance(values, str) else values)} <= {*form.fields.get(name, ()), ""}, name
    assert [each.document for each in Action.objects.all()] == [before]


@pytest.mark.parametrize("text", ["\x00", "\u202e", "²", "x" * 3000])
def test_no_text_in_any_field_is_a_fault(shop, text):
    shop.define(**EVERY_KEY)
    form = Form(EDIT)
    for act in ("save", "check", f"add_attributes {text}"):
        posted = {**dict.fromkeys(form.fields.keys() - {"edition"}, text), "act": act}
        assert form.browser.post(EDIT, posted).status_code == 200


def test_a_second_editor_is_told_before_replacing_the_first(shop):
    shop.define()
    first, second = Form(EDIT), Form(EDIT)
    first.press("save", quorum="2")
    second.press("add_attributes note")
    assert "Someone else has saved the action set_price" in words(second.press("save"))
    assert (saved()["quorum"], "note" in saved()["attributes"]) == (2, False)
    second.press("save")
    assert "note" in saved()["attributes"]


def test_the_rights_of_an_unfinished_draft_say_what_it_lacks(people, postgres):
    Shop(postgres)
    form = Form(NEW)
    form.press("add_attributes price", entity="item", connection="store_writer")
    panel = form.browser.post(NEW, {**form.fields, "act": "check"}, headers=HTMX)
    assert ("Not checked" in words(panel), "names no role" in words(panel), "<form" in panel.text) == (
        True,
        True,
        False,
    )


def test_a_wide_table_among_many_is_searched_and_can_be_written_whole(people, tmp_path):
    columns = [f"c{number}" for number in range(300)]
    tables = "".join(f"CREATE TABLE t{number} (id integer PRIMARY KEY);" for number in range(500))
    shop = Shop(
        tmp_path, f"BEGIN; {tables} CREATE TABLE wide (id integer PRIMARY KEY, {' text, '.join(columns)} text); COMMIT;"
    )
    page = Form(NEW).press("find", entity="wide", find_attributes="c29")
    assert (len(re.findall("add_attributes ", page.text)), len(page.text) < 150_000) == (11, True)
    domain = {"nullable": True, "required": True}
    before = shop.define(entity="wide", attributes=dict.fromkeys(columns, domain), shows=columns) and saved()
    assert (Form(EDIT).press("save").status_code, saved()) == (302, before)
