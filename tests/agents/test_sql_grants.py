import yaml

from apps.agents import authority
from apps.evidence.models import Record
from apps.evidence.selectors import verified_statement
from tests.support.cast import AGENT, ONTOLOGY, PRODUCT, connect_as, define

GRANT = "/agents/analyst/sql/shop"


def count(agent, ontology="shop"):
    return agent.post("/sql", ontology=ontology, sql="select count(*) from region")


def applying(person, **fields):
    return person.post("/definitions", text=yaml.safe_dump({**AGENT, **fields}))


def test_a_product_grants_no_sql_and_the_refusal_does_not_tell_what_exists(cast):
    real, invented = count(cast.agent), count(cast.agent, "nothing")
    assert (real.http, real.code, cast.agent.get("/sql/shop").code) == (403, "not_granted", "not_granted")
    assert real.message.replace("shop", "nothing") == invented.message


def test_only_an_admin_or_the_ontologys_owner_grants_sql_and_each_change_is_recorded(cast):
    define({**ONTOLOGY, "owner": "outsider"})
    assert (cast.owner.put(GRANT).code, applying(cast.owner, sql=["shop"]).code) == ("forbidden", "forbidden")
    assert cast.outsider.put(GRANT).data == {"sql": ["shop"], "sensitive_columns": "refuse"}
    assert (count(cast.agent).status, cast.agent.get("/products").data["sql"]) == ("success", ["shop"])
    assert cast.owner.delete(GRANT).data["sql"] == []
    assert count(cast.agent).code == "not_granted"
    changes = [verified_statement(each.id) for each in Record.objects.filter(kind="change").order_by("id")]
    assert [(each["actor"], each["action"]) for each in changes if each["detail"].get("ontology") == "shop"] == [
        ("user:outsider", "grant.add"),
        ("user:owner", "grant.remove"),
    ]


def test_an_agents_owner_cannot_widen_a_grant_to_sensitive_columns(cast):
    cast.admin.put(GRANT)
    assert applying(cast.owner, sql=["shop"], sensitive_columns="allow").code == "forbidden"
    assert applying(cast.admin, sql=["shop"], sensitive_columns="allow").status == "success"
    assert applying(cast.owner, sql=["shop"], sensitive_columns="allow", posture="watch").status == "success"
    assert applying(cast.owner, sql=["shop"]).status == "success"
    assert applying(cast.owner, sensitive_columns="allow").status == "success"


def test_a_grant_moves_no_digest_and_needs_no_signed_ontology_but_makes_it_a_part(cast, company_url):
    connect_as("other", company_url)
    before = authority.authority_of(cast.agent.key).agent["digest"]
    define({**AGENT, "sql": ["other"]})
    assert authority.authority_of(cast.agent.key).agent["digest"] == before
    assert count(cast.agent, "other").status == "success"
    assert "other" in cast.admin.post("/trust/agent/analyst/sign").message


def test_one_query_gives_one_row_to_each_grant(cast, company_url, monkeypatch):
    for name in ("b", "c"):
        connect_as(name, company_url)
    products = [{**PRODUCT, "name": name} for name in ("p", "q")]
    define(*products, {**AGENT, "products": ["sales", "p", "q"], "sql": ["shop", "b", "c"]})
    results, fetch = [], authority.fetch
    monkeypatch.setattr(authority, "fetch", lambda *given: results.append(fetch(*given)) or results[-1])
    found = authority.authority_of(cast.agent.key)
    assert ([len(rows) for rows in results], len(found.grants), len(found.sql)) == ([6], 3, 3)
