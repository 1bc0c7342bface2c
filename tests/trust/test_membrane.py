import pytest
from django.db import connection

from apps.agents.models import Agent
from apps.core.refusal import Refusal
from apps.evidence.models import Record
from apps.products import gate
from apps.products.models import Product
from apps.trust.models import Signature
from tests.support.cast import AGENT, BY_CHANNEL, ONTOLOGY, PRODUCT, connect_as, define
from tests.support.warehouses import run_sql

EDITED = {**PRODUCT, "metrics": ["revenue"]}


@pytest.fixture
def connected(people, company_url):
    connect_as("shop", company_url)
    return people


def state(cast, subject):
    return cast.auditor.get(f"/trust/{subject}").data["state"]


def test_definitions_apply_in_any_order_and_are_signed_bottom_up(connected):
    outcomes = define(AGENT, PRODUCT, ONTOLOGY, sign=True)
    assert [(each.kind, each.state) for each in outcomes] == [
        ("ontology", "trusted"),
        ("product", "trusted"),
        ("agent", "unattested"),
    ]


def test_signing_a_product_takes_in_the_unsigned_ontology_beneath_it(connected):
    define(ONTOLOGY)
    define(PRODUCT, sign=True)
    assert state(connected, "ontology/shop") == "trusted"


def test_signing_one_thing_names_the_part_that_blocks_it(connected):
    define(ONTOLOGY, PRODUCT, AGENT)
    reply = connected.admin.post("/trust/agent/analyst/sign")
    assert (reply.code, reply.suggestions) == ("blocked", ["assay sign ontology shop", "assay sign product sales"])
    for subject in ("ontology/shop", "product/sales", "agent/analyst"):
        assert connected.admin.post(f"/trust/{subject}/sign").status == "success"


def test_an_edited_product_is_refused_until_it_is_signed_or_put_back(cast):
    def read():
        return cast.agent.post("/products/sales/query", **BY_CHANNEL)

    assert read().status == "success"
    define(EDITED)
    assert (read().code, cast.agent.get("/products").data["products"][0]["available"]) == ("not_trusted", False)
    assert "manifest.metrics" in cast.admin.get("/trust/product/sales").data["drift"]
    define(PRODUCT)
    assert read().status == "success"


def test_a_superseded_version_stays_on_record_but_is_not_trusted_again(cast):
    define(EDITED, sign=True)
    define(PRODUCT)
    versions = cast.auditor.get("/trust/product/sales/history").data["versions"]
    assert [len(version["content"]["manifest"]["metrics"]) for version in versions] == [1, 3]
    assert state(cast, "product/sales") == "changed"


def test_an_apply_reports_what_it_changed_above_it(cast):
    metrics = {**ONTOLOGY["metrics"], "revenue": {"entity": "order_line", "expr": "sum(unit_price)"}}
    outcomes = define({**ONTOLOGY, "metrics": metrics}, sign=True)
    assert [(each.name, each.state) for each in outcomes] == [("shop", "trusted"), ("sales", "changed")]


def test_a_grant_moves_no_digest_but_an_untrusted_one_holds_the_agent_back(cast):
    define({**AGENT, "products": []}, sign=True)
    define(AGENT)
    assert state(cast, "agent/analyst") == "unattested"
    define(EDITED)
    standing = cast.owner.get("/trust/agent/analyst").data
    assert (standing["state"], standing["drift"], standing["blocking"][0]["name"]) == ("changed", [], "sales")


def test_spelling_out_a_default_moves_no_digest(cast):
    define({**PRODUCT, "time_zone": "UTC", "overlapping_groups": "refuse", "owner": "owner"})
    assert state(cast, "product/sales") == "trusted"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "kind: product\nname: p\nontology: shop\nentitys: {}",
            "text:4: Unknown key 'entitys'. Did you mean entities?",
        ),
        ("kind: prodcut\nname: p", "text:1: There is no kind named 'prodcut'. Did you mean product?"),
        ("name: p", "text:1: A definition needs the key `kind`"),
        ("just words", "text:1: A definition needs the key `kind`"),
        ("kind: agent\nname: a b\nowner: owner", "text:2: name should be up to 64 letters"),
        ("kind: agent\nname: a", "text:1: owner is required"),
        ("kind: agent\nname: a\nowner: ownr", "text:3: There is no person or team named 'ownr'"),
        ("kind: agent\nname: a\nowner: owner\nproducts:\n- sales\n- sale", "text:6: There is no product named 'sale'"),
        ("kind: agent\nname: a\nowner: owner\ngates:\n  figure: off", "text:5: There is no gate named 'figure'"),
        ("kind: ontology\nname: shp", "text:2: No database is connected as shp"),
        (
            "{kind: ontology, name: shop}\n---\n{kind: ontology, name: shop}",
            "text:3: The ontology shop is also at text:1",
        ),
    ],
)
def test_a_bad_definition_is_refused_with_its_line_and_the_fix(cast, text, words):
    reply = cast.admin.post("/definitions", text=text)
    assert (reply.status, words in reply.message) == ("refused", True), reply


def test_one_bad_document_leaves_nothing_applied(connected):
    records = Record.objects.count()
    with pytest.raises(Refusal):
        define(ONTOLOGY, PRODUCT, {**AGENT, "products": ["nothing"]})
    assert (Product.objects.count(), Agent.objects.count(), Record.objects.count()) == (0, 0, records)
    assert connected.admin.get("/ontologies/shop").data["metrics"] == {}


def test_a_block_at_signing_leaves_nothing_applied(people, new_warehouse):
    connect_as("clinic", url := new_warehouse("CREATE TABLE visit (id int); INSERT INTO visit VALUES (1), (1)"))
    documents = (
        {"kind": "ontology", "name": "clinic", "entities": {"visit": {"key": ["id"]}}},
        {"kind": "product", "name": "visits", "ontology": "clinic", "entities": {"visit": ["id"]}},
    )
    with pytest.raises(Refusal, match="V7"):
        define(*documents, sign=True)
    assert (Product.objects.count(), Signature.objects.count()) == (0, 0)
    run_sql(url, "DELETE FROM visit")
    assert define(*documents, sign=True)[1].state == "trusted"


def test_a_dry_run_validates_and_changes_nothing(connected):
    records = Record.objects.count()
    assert define(ONTOLOGY, PRODUCT, sign=True, dry_run=True)[1].state == "trusted"
    assert (Product.objects.count(), Record.objects.count()) == (0, records)


def during_validation(monkeypatch, act):
    validate = gate.validate

    def intervening(*arguments):
        act()
        return validate(*arguments)

    monkeypatch.setattr(gate, "validate", intervening)


@pytest.mark.django_db(transaction=True)
def test_no_store_transaction_waits_on_the_warehouse(connected, monkeypatch):
    seen = []
    during_validation(monkeypatch, lambda: seen.append(connection.in_atomic_block))
    define(ONTOLOGY, PRODUCT, sign=True)
    assert seen == [False]


def test_what_changes_while_it_is_validated_is_not_signed(cast, monkeypatch):
    during_validation(monkeypatch, lambda: define(EDITED))
    assert cast.admin.post("/trust/product/sales/sign").code == "stale"
