"""Validating, trying and publishing a product, as a person."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import psycopg
import pytest

from apps.jobs.services import run
from apps.trust.models import Validation
from tests.ontology.clinic import FEES, SCHEMA, open_clinic
from tests.products.serving import measures, product, serve
from tests.support.cast import define
from tests.support.warehouses import run_sql

SHOWN = {"site": ["city"], "visit": []}
BY_CITY = {"metrics": ["fees"], "dimensions": ["site.city"]}
METRICS = FEES | {
    **measures(sites="site: count(*)"),
    "in_york": FEES["fees"] | {"filters": [{"attribute": "site.city", "op": "in", "value": ["York", "it's"]}]},
    "per_site": {"expr": "fees / sites"},
}


def test_validation_runs_as_a_job_and_signing_covers_the_two_digests_that_were_shown(people, tmp_path):
    open_clinic(tmp_path)
    people.admin.post("/trust/ontology/main/sign")
    define(product(SHOWN, FEES, owner="owner"))
    assert people.owner.get("/trust/product/p/validation").data["report"] is None
    job = people.owner.post("/trust/product/p/validate").data["id"]
    assert people.owner.get("/trust/product/p/validation").data["job"]["id"] == job
    run(job)
    shown = people.admin.get("/trust/product/p/validation").data
    assert (shown["signable"], shown["report"]["mode"], shown["job"]) == (True, "live", None)
    both = {"digest": shown["digest"], "report": shown["report_digest"]}
    assert people.admin.post("/trust/product/p/sign", **both | {"report": shown["digest"]}).code == "stale"
    Validation.objects.update(validated_at=datetime.now(UTC) - timedelta(hours=2))
    assert people.admin.post("/trust/product/p/sign", **both).code == "stale"
    run(people.owner.post("/trust/product/p/validate").data["id"])
    assert people.admin.post("/trust/product/p/sign", **both).data["state"] == "trusted"
    assert people.admin.get("/trust/product/p/validation").data["report_digest"] == shown["report_digest"]


def test_trying_an_unsigned_product_shows_rows_only_to_those_who_own_the_data(people, tmp_path):
    open_clinic(tmp_path)
    define(document := product(SHOWN, FEES, owner="outsider"))
    theirs, admins = (who.post("/products/p/try", **BY_CITY).data for who in (people.outsider, people.admin))
    assert (theirs["rows"], admins["rows"]) == (None, [["Leeds", 5], ["York", 7]])
    assert (theirs["sql"], theirs["plan"].splitlines()[0]) == (admins["sql"], "aggregate fees over visit")
    define(document, sign=True)
    assert people.outsider.post("/products/p/try", **BY_CITY).data["rows"] == admins["rows"]
    assert people.auditor.post("/products/p/try", **BY_CITY).data["rows"] is None


def test_published_views_give_the_products_numbers_and_fail_on_a_false_key(people, postgres):
    serve(people, url := postgres.database(SCHEMA), SHOWN, METRICS)
    written = people.admin.post("/products/p/views").data
    assert (written["ran"], list(written["skipped"])) == (False, ["per_site"])
    assert run_sql(url, "SELECT count(*) FROM pg_views WHERE schemaname = 'assay_p'") == [(0,)]
    for asked in ({}, {}, {"metrics": ["per_site"], "dimensions": []}):
        reply = people.admin.post("/products/p/views", connection="main", **asked)
        assert (reply.message, reply.data and reply.data["ran"]) == (None, True)
    assert run_sql(url, 'SELECT "site.city", fees FROM assay_p.fees ORDER BY 1') == [("Leeds", 5), ("York", 7)]
    assert run_sql(url, "SELECT * FROM assay_p.in_york, assay_p.per_site WHERE in_york > 0") == [
        ("York", 7, Decimal(6))
    ]
    assert people.admin.post("/ontologies/main/refresh").data["diff"] == []
    run_sql(url, "ALTER TABLE site DROP CONSTRAINT site_pkey CASCADE; INSERT INTO site VALUES (1, 'Hull')")
    with pytest.raises(psycopg.DataError, match="no longer unique"):
        run_sql(url, "SELECT sum(fees) FROM assay_p.fees")


def test_no_view_goes_round_a_row_rule_or_a_signature_and_a_login_without_rights_changes_nothing(people, postgres):
    url = postgres.database(SCHEMA)
    serve(people, url, SHOWN, FEES, row_rules=[{"attribute": "site.city", "equals": "end_user.city"}])
    assert people.admin.post("/products/p/views").code == "end_user_required"
    define(product(SHOWN, FEES))
    assert people.admin.post("/products/p/views").code == "not_trusted"
    define(product(SHOWN, FEES, owner="owner"), sign=True)
    assert people.owner.post("/products/p/views", connection="main").code == "forbidden"
    run_sql(url, "CREATE ROLE no_views LOGIN")
    people.admin.post("/connections", name="weak", url=url.replace("postgres@", "no_views@"), ontology=False)
    assert "permission denied" in people.admin.post("/products/p/views", connection="weak").message
