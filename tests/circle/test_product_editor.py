import html
import json
import re

import pytest

from apps.products.models import Product
from tests.support.browser import HTMX, signed_in, words
from tests.support.cast import PRODUCT, connect_as, define
from tests.support.warehouses import run_sql

NEW = "/products/_new?ontology=shop"


class Editor:
    """Posts the form as a browser would, with the state that the last reply left in it."""

    def __init__(self, address, name="admin"):
        self.address, self.browser = address, signed_in(name)
        self.page = self.browser.get(address)

    def field(self, name):
        return [html.unescape(each) for each in re.findall(rf'name="{name}" value="([^"]*)"', self.page.text)]

    @property
    def picks(self):
        return json.loads(self.field("picks")[0])

    def press(self, act, **typed):
        kept = {name: self.field(name) for name in ("picks", "edition", "name", "time_zone", "rule_attribute")}
        kept |= {"rule_key": self.field("rule_key"), "overlapping_groups": "refuse"}
        kept["shown"] = re.findall(r'name="shown" value="([^"]*)" checked', self.page.text)
        self.page = self.browser.post(self.address, {**kept, "act": act, **typed}, follow=True)
        return words(self.page)


def document(name):
    return Product.objects.get(name=name).document


def test_a_metric_brings_its_entity_and_an_entity_brings_those_between(cast):
    editor = Editor(NEW)
    assert "Added revenue, and order_line to go with it" in editor.press("add_metrics revenue")
    assert "Added region, and order, customer to go with it" in editor.press("add_entities region")
    assert "Saved the product new." in editor.press("save", name="new", shown=["name"])
    assert document("new")["entities"] == {"order_line": [], "order": [], "customer": [], "region": ["name"]}
    assert editor.page.request["PATH_INFO"] == "/products/new"


def test_removing_a_bridge_offers_it_again(cast):
    editor = Editor("/products/sales/edit")
    assert "connect only through item" in editor.press("remove_entities item")
    assert "connect only" not in editor.press("bridge_entities")
    assert editor.picks["entities"]["item"] == []


def test_ticking_all_leaves_out_what_is_sensitive(cast):
    editor = Editor(NEW)
    assert "email Sensitive" in editor.press("add_entities customer")
    editor.press("show_plain customer")
    shown = editor.picks["entities"]["customer"]
    assert ("segment" in shown, "email" in shown) == (True, False)


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ({"name": "sales"}, "There is already a product sales"),
        ({"name": "two words"}, "should be up to 64 letters"),
        ({"time_zone": "Europe/Pariss"}, "Did you mean Europe/Paris"),
        ({"rule_attribute": "order.chanel"}, "Did you mean order.channel"),
        ({"rule_key": ""}, "should name one of the end user's values"),
    ],
)
def test_a_refusal_loses_no_input_and_saves_nothing(cast, mistake, said):
    before, editor = document("sales"), Editor(NEW)
    editor.press("add_metrics orders")
    editor.press("open order")
    typed = {"name": "mine", "time_zone": "UTC", "rule_attribute": "order.channel", "rule_key": "channel", **mistake}
    page = editor.press("save", description="Takings <b>", shown=["channel"], **typed)
    assert (said in page, "Takings <b>" in page, "form:1" in page) == (True, True, False)
    assert {name: editor.field(name)[0] for name in typed} == typed
    assert editor.picks["entities"] == {"order": ["channel"]}
    assert [each.document for each in Product.objects.all()] == [before]


def test_a_save_keeps_the_owner_and_with_no_change_the_signature(cast):
    rules = [{"attribute": "region.name", "equals": "end_user.region"}]
    define({**PRODUCT, "owner": "owner", "description": "One ☕\u2028\ntwo 😀\n", "row_rules": rules}, sign=True)
    assert "Saved" in Editor("/products/sales/edit").press(
        "save", name="other", description="One ☕\u2028\r\ntwo 😀\r\n"
    )
    product = Product.objects.get()
    assert (product.name, product.owner.name, product.is_signed_as_it_stands) == ("sales", "owner", True)


def test_a_save_over_someone_elses_is_refused_once(cast):
    editor = Editor("/products/sales/edit")
    define({**PRODUCT, "description": "Theirs"})
    assert "Someone else has saved" in editor.press("save", description="Mine")
    assert document("sales")["description"] == "Theirs"
    editor.press("save", description="Mine")
    assert document("sales")["description"] == "Mine"


def test_a_composite_needs_no_entity_of_its_own(cast):
    editor = Editor(NEW)
    assert "It shows nothing yet" in editor.press("save", name="all")
    editor.press("add_composed_of sales")
    assert "Composed of sales Trusted" in editor.press("save")
    assert "Part of all Unsigned" in words(editor.browser.get("/products/sales"))


def test_five_hundred_tables_are_searched_and_not_drawn(people, tmp_path):
    columns = ", ".join(f"c{number} INTEGER" for number in range(10))
    tables = (
        f"CREATE TABLE t{number} (id INTEGER PRIMARY KEY, up INTEGER REFERENCES t{number // 2}, {columns});"
        for number in range(500)
    )
    run_sql(url := f"sqlite:///{tmp_path}/wide", f"BEGIN; {''.join(tables)} CREATE TABLE island (rare TEXT); COMMIT;")
    connect_as("shop", url)
    editor = Editor(NEW)
    editor.press("add_entities t499")
    editor.press("add_entities t31")
    assert set(editor.picks["entities"]) == {"t499", "t249", "t124", "t62", "t31"}
    assert len(editor.page.content) < 50_000
    found = editor.browser.post(NEW, {"find_entities": "RARE"}, headers=HTMX)
    assert re.findall(r'value="add_entities (\w+)"', found.text) == ["island"]
    assert "No join leads to island" in editor.press("add_entities island")


def test_only_those_who_manage_a_product_edit_it(cast):
    define({**PRODUCT, "owner": "owner"})
    statuses = {name: signed_in(name).post("/products/sales/edit").status_code for name in cast.users}
    assert statuses == {"admin": 200, "owner": 200, "auditor": 403, "approver": 404, "outsider": 404}
    assert "There is already a product sales" in Editor(NEW, "outsider").press(
        "save", name="sales", picks='{"entities": {"tag": []}}'
    )


@pytest.mark.parametrize("picks", ["[", "[]", '{"entities": 1}', '{"metrics": ["\\u0000"]}'])
def test_a_mangled_form_is_refused(cast, picks):
    assert signed_in("admin").post(NEW, {"picks": picks}).status_code == 400


def test_a_row_rule_is_offered_a_members_attributes(cast):
    editor = Editor(NEW)
    editor.press("add_composed_of sales")
    assert '<option value="region.name">' in editor.page.text
