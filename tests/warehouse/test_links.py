"""Reaching a warehouse, and failing to."""

import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from django.apps import apps

from apps.core.refusal import Refusal
from apps.core.secrets import unwrap
from apps.warehouse.client import Warehouse
from apps.warehouse.engines import postgresql
from apps.warehouse.models import Connection
from tests.products.serving import measures, rows, serve
from tests.support.services import execute, free_port, until
from tests.support.warehouses import run_sql
from tests.warehouse.relay import Relay

TABLE = "CREATE TABLE t (n integer); INSERT INTO t VALUES (1)"
PASSWORD = "c0rrect-h0rse"
ENDLESS = "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n FROM c) SELECT count(*) AS n FROM c"


def total_of(people, url):
    ask = serve(people, url, {"t": []}, measures(total="t: sum(n)"))
    return lambda: ask(metrics=["total"])


def address(port, user="postgres", database="ledgers"):
    return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{port}/{database}"


def assert_fails(reply, http, code, cause):
    assert (reply.http, reply.code) == (http, code), reply
    assert cause in reply.message
    assert not [part for part in (PASSWORD, "127.0.0.1", "ledgers", "scratch", "clerk") if part.encode() in reply.raw]


@pytest.fixture
def relayed(people, postgres):
    """A relay in front of the warehouse, and a read that goes through it."""
    database = postgres.database(TABLE).rpartition("/")[2]
    with Relay(postgres.port) as relay:
        yield relay, lambda: total_of(people, address(relay.port, database=database))


def test_a_connection_string_is_encrypted_at_rest_and_never_shown(people, postgres, caplog):
    url = postgres.database(TABLE).replace("postgres@", f"postgres:{PASSWORD}@")
    replies = [people.admin.post("/connections", name="main", url=url)]
    replies += [people.admin.get(path) for path in ("/connections", "/ontologies/main")]
    assert [reply.http for reply in replies] == [200] * 3
    stored = [list(model.objects.values_list()) for model in apps.get_models()]
    assert PASSWORD not in f"{replies} {stored} {caplog.text}"
    assert unwrap(Connection.objects.get().wrapped_url).decode() == url


def test_only_an_admin_connects(people, company_url):
    assert people.owner.post("/connections", name="main", url=company_url).http == 403


def test_a_failure_to_connect_names_its_cause_and_no_part_of_the_address(people, postgres, tmp_path):
    (tmp_path / "ledgers.txt").write_text("not a database" * 100)
    for url, http, cause in [
        (address(free_port()), 503, "refused the connection"),
        (address(postgres.port, user="clerk"), 503, "login does not exist"),
        (address(postgres.port, database="ledgers_password"), 503, "database does not exist"),
        (f"{address(postgres.port)}?sslmode=require", 503, "TLS"),
        (f"{address(postgres.port)}?clerk=1", 400, "malformed"),
        (address(postgres.port).replace("postgresql", "oracle"), 400, "must look like"),
        (f"sqlite:///{tmp_path}/ledgers", 503, "no readable file"),
        ("sqlite:///~clerk/ledgers", 503, "no readable file"),
        (f"sqlite:///{tmp_path}/ledgers.txt", 503, "not a SQLite database"),
    ]:
        reply = people.admin.post("/connections", name="main", url=url)
        assert_fails(reply, http, "invalid_url" if http == 400 else "warehouse_unavailable", cause)
    assert not Connection.objects.exists()
    assert not (tmp_path / "ledgers").exists()


def test_a_wrong_password_is_named(people, postgres):
    rules = Path(execute(postgres.url(), "SHOW hba_file")[0][0])
    rules.write_text(f"host all guarded_clerk 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
    execute(postgres.url(), "CREATE ROLE guarded_clerk LOGIN PASSWORD 'another'; SELECT pg_reload_conf()")
    url = address(postgres.port, "guarded_clerk", "postgres")
    until(lambda: is_refused(url))
    reply = people.admin.post("/connections", name="main", url=url)
    assert_fails(reply, 503, "warehouse_unavailable", "rejected the password")


def is_refused(url):
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return True
    return False


def test_a_slow_statement_is_stopped_and_the_next_read_works(people, new_warehouse, settings):
    settings.ASSAY_WAREHOUSE_TIMEOUT = 0.5
    total = total_of(people, url := new_warehouse(TABLE))
    run_sql(url, f"ALTER TABLE t RENAME TO kept; CREATE VIEW t AS {ENDLESS}")
    assert_fails(total(), 504, "warehouse_timeout", "within 0.5 seconds")
    run_sql(url, "DROP VIEW t; ALTER TABLE kept RENAME TO t")
    assert rows(total()) == [[1]]


def test_a_warehouse_that_falls_silent_is_given_up_on(relayed, settings, monkeypatch):
    settings.ASSAY_WAREHOUSE_TIMEOUT = 0.5
    monkeypatch.setattr(postgresql, "GRACE_SECONDS", 0)
    relay, served = relayed
    total = served()
    relay.silent = True
    assert_fails(total(), 504, "warehouse_timeout", "did not answer")
    assert_fails(total(), 503, "warehouse_unavailable", "did not answer in time")


def test_a_restart_goes_unnoticed_and_a_warehouse_that_stays_down_is_named(relayed):
    relay, served = relayed
    total = served()
    relay.drop_links()
    assert rows(total()) == [[1]]
    relay.stop()
    assert_fails(total(), 503, "warehouse_unavailable", "refused the connection")


def test_a_link_that_the_server_ended_is_replaced(people, postgres):
    total = total_of(people, url := postgres.database(TABLE))
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    assert execute(url, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    assert rows(total()) == [[1]]


def test_a_sqlite_file_that_is_replaced_is_read_afresh_and_one_that_is_gone_is_named(people, tmp_path):
    live, rebuilt = tmp_path / "ledgers", tmp_path / "rebuilt"
    run_sql(f"sqlite:///{live}", TABLE)
    total = total_of(people, f"sqlite:///{live}")
    run_sql(f"sqlite:///{rebuilt}", f"{TABLE}, (2)")
    rebuilt.replace(live)
    assert rows(total()) == [[3]]
    live.unlink()
    assert_fails(total(), 503, "warehouse_unavailable", "no readable file")


def test_a_locked_sqlite_file_times_out(people, tmp_path, settings):
    settings.ASSAY_WAREHOUSE_TIMEOUT = 0.2
    run_sql(url := f"sqlite:///{tmp_path}/ledgers", TABLE)
    total = total_of(people, url)
    with closing(sqlite3.connect(tmp_path / "ledgers")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert_fails(total(), 504, "warehouse_timeout", "ASSAY_WAREHOUSE_TIMEOUT")


def test_a_link_cannot_write_though_its_login_can(new_warehouse, tmp_path):
    url = new_warehouse(TABLE)
    with closing(Warehouse(url)) as warehouse:
        for statement in (
            "DELETE FROM t RETURNING n",
            "DROP TABLE t",
            "CREATE TEMPORARY TABLE copied (n integer)",
            f"VACUUM INTO '{tmp_path}/copied'",
        ):
            with pytest.raises(Refusal, match="rejected the statement"):
                warehouse.fetch(statement)
    assert run_sql(url, "SELECT n FROM t") == [(1,)]
    assert not (tmp_path / "copied").exists()
