import pytest

from tests.support.browser import signed_in, words
from tests.support.cast import connect_as
from tests.support.warehouses import run_sql

EDIT = "/ontologies/shop/edit"
GUIDED = {"name": "fees", "way": "guided", "entity": "order", "aggregate": "sum", "column": "shipping"}
MANAGER = {"source": "employee", "target": "region", "pair0_0": "manager_id", "pair0_1": "region_id"}


@pytest.fixture
def admin(cast):
    return signed_in("admin")


def facts(cast, **search):
    return {fact["id"]: fact for fact in cast.admin.get("/ontologies/shop/facts", **search).data["facts"]}


def row(number, *parts):
    return {f"filter{number}_{place}": part for place, part in enumerate(parts)}


def as_drawn(response):
    """What a browser would send if the form were left alone."""
    sent = {}
    for field in response.context["form"]:
        if hasattr(field.field, "fields"):
            sent |= {f"{field.name}_{place}": part or "" for place, part in enumerate(field.value() or ())}
        elif field.value():
            sent[field.name] = field.value()
            if field.field.show_hidden_initial:
                sent[field.html_initial_name] = field.value()
    return sent


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({}, {"entity": "order", "expr": "sum(shipping)"}),
        ({"aggregate": "distinct", "column": "channel"}, {"entity": "order", "expr": "count(distinct channel)"}),
        ({"way": "expression", "expr": "sum(shipping) * 2"}, {"entity": "order", "expr": "sum(shipping) * 2"}),
        ({"way": "formula", "formula": "revenue / orders"}, {"expr": "revenue / orders"}),
        (
            {"aggregate": "rows", "synonyms": "a, b", **row(1, "order.channel", "in", 'web, "phone, by day"')},
            {
                "entity": "order",
                "expr": "count(*)",
                "synonyms": ["a", "b"],
                "filters": [{"attribute": "order.channel", "op": "in", "value": ["web", "phone, by day"]}],
            },
        ),
    ],
)
def test_a_metric_is_written_in_any_way_and_opens_again_as_it_was_written(admin, cast, given, stored):
    admin.post(f"{EDIT}/metric", GUIDED | given)
    assert facts(cast)["metric fees"]["value"] == stored
    drawn = as_drawn(admin.get(f"{EDIT}/metric?name=fees"))
    assert drawn["way"] == (GUIDED | given)["way"]
    assert admin.post(f"{EDIT}/metric?name=fees", drawn).status_code == 302
    assert facts(cast)["metric fees"]["value"] == stored


@pytest.mark.parametrize("column", ["select", "unit price", "current_date", "a + b", "null"])
def test_a_guided_metric_reads_its_column_whatever_that_is_called(people, tmp_path, column):
    run_sql(url := f"sqlite:///{tmp_path / 'odd'}", f'create table "order" ("{column}" integer, a integer, b integer)')
    connect_as("shop", url)
    signed_in("admin").post(f"{EDIT}/metric", GUIDED | {"column": column})
    assert people.admin.get("/ontologies/shop").data["metrics"]["fees"]["reads"] == [column]


def test_a_refusal_lands_on_its_field_and_keeps_what_was_typed(admin, cast):
    before = facts(cast)
    for form, given, field in (
        ("metric", GUIDED | {"name": "revenue"}, "name"),
        ("metric", GUIDED | {"name": "-fees"}, "name"),
        ("metric", GUIDED | {"entity": "", "column": ""}, "entity"),
        ("metric", GUIDED | {"column": "channel"}, "column"),
        ("metric", GUIDED | {"way": "expression", "expr": "sum(shiping)"}, "expr"),
        ("metric", GUIDED | {"way": "formula", "formula": "revenue / absent"}, "formula"),
        ("metric", GUIDED | row(0, "order.channel", "eq", "web") | row(2, "order.absent", "eq", "1"), "filter2"),
        ("metric", GUIDED | row(0, "order.shipping", "between", "1"), "filter0"),
        ("metric", GUIDED | {"synonyms": "one\ntwo"}, "synonyms"),
        ("join", MANAGER | {"role": "a@b"}, "role"),
        ("join", MANAGER | {"pair1_0": "name"}, "pair1"),
        (
            "join",
            {"source": "order", "target": "customer", "pair0_0": "customer_id", "pair0_1": "customer_id"},
            "pair0",
        ),
        ("attribute?entity=order&name=channel", {"codes": "web\nweb = online"}, "codes"),
        ("entity?name=order", {"label": "An order", "initial-key": "order_id"}, "key"),
        ("term", {"name": "churn", "about": "customers"}, "about"),
        ("about", {"owner": "nobody"}, "owner"),
    ):
        refused = admin.post(f"{EDIT}/{form}", given)
        assert list(refused.context["form"].errors) == [field], given
        typed = {name: value for name, value in given.items() if value and not name.startswith("initial-")}
        assert typed.items() <= as_drawn(refused).items()
    assert facts(cast) == before


def test_an_edit_names_the_signed_things_that_it_changed(admin):
    done = admin.post(f"{EDIT}/metric?name=shipping", GUIDED | {"aggregate": "avg"}, follow=True)
    assert "Saved the metric shipping." in words(done)
    assert "Sign again: the ontology shop, the product sales." in words(done)


def test_only_the_fields_that_were_changed_become_the_authors(admin, cast):
    def edit(address, **changes):
        assert admin.post(address, as_drawn(admin.get(address)) | changes).status_code == 302

    before = facts(cast)
    edit(f"{EDIT}/entity?name=order_line")
    edit(f"{EDIT}/entity?name=order", description="One\r\npurchase")
    edit(f"{EDIT}/attribute?entity=customer&name=email", sensitive="", codes=">= 5 = many\r\n\r\nnone")
    assert {name: fact["value"] for name, fact in facts(cast).items() if fact != before.get(name)} == {
        "description order": "One\npurchase",
        "codes customer.email": {">= 5": "many", "none": ""},
        "sensitive customer.email": False,
    }


def test_a_form_that_was_open_meanwhile_does_not_undo_anothers_change(admin, cast):
    drawn = as_drawn(admin.get(address := f"{EDIT}/attribute?entity=order&name=channel"))
    cast.admin.post("/ontologies/shop/facts", entities={"order": {"attributes": {"channel": {"sensitive": True}}}})
    admin.post(address, drawn | {"label": "Sold by"})
    assert [facts(cast)[f"{kind} order.channel"]["value"] for kind in ("label", "sensitive")] == ["Sold by", True]


def test_a_join_is_added_given_a_role_and_discarded(admin, cast):
    admin.post(f"{EDIT}/join", MANAGER)
    name = "employee -> region (manager_id = region_id)"
    admin.post(f"{EDIT}/join", {"role": "patch"}, query_params={"name": name})
    join = facts(cast)[f"join {name}"]
    assert join["value"]["role"] == "patch"
    admin.post(f"{EDIT}/join", {"discard": join["fingerprint"]}, query_params={"name": name})
    assert f"join {name}" not in facts(cast)


def test_the_glossary_shows_a_concept_and_a_term(admin):
    admin.post(f"{EDIT}/concept", {"name": "loyalty", "description": "Buying again.", "about": "orders, customer"})
    glossary = admin.post(f"{EDIT}/term", {"name": "AOV", "synonyms": "basket"}, follow=True)
    assert "loyalty Buying again. About orders, customer." in words(glossary)
    assert "AOV Also called basket." in words(glossary)
