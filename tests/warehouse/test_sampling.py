"""What connecting finds out about the personal data in a database."""

import pytest

from apps.core.principal import Principal
from apps.warehouse import sampling
from apps.warehouse.engines import engine_for
from apps.warehouse.services import reach
from tests.support.warehouses import run_sql

SSN = "536-90-4399"
COUNTING = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n{})"


def reached(url):
    return reach(Principal.operator("test"), url)


def tags(found):
    return {f"{table.name}.{name}": tag for table in found.catalogue.tables for name, tag in table.sensitive.items()}


def test_national_ids_in_c7_are_tagged_from_a_sample_and_country_is_not(new_warehouse, caplog):
    caplog.set_level("DEBUG")
    found = reached(
        new_warehouse(f"""CREATE TABLE t (c7 text, country text, email text, c8 bigint, has_phone boolean);
        INSERT INTO t (c7, country, c8) VALUES ('{SSN}', 'Portugal', 4111111111111111), (NULL, 'Chile', NULL)""")
    )
    assert tags(found) == {"t.c7": "national_id", "t.email": "email", "t.c8": "card"}
    assert not found.unsampled
    assert SSN not in found.catalogue.model_dump_json() + caplog.text


def test_odd_names_are_sampled_in_tables_and_views(new_warehouse):
    url = new_warehouse(f'''CREATE TABLE "it's ""100%""" ("a %s ?1 $1 {{}}" text, "order" text);
        INSERT INTO "it's ""100%""" VALUES ('{SSN}', 'x');
        CREATE VIEW assay_sample_0 AS SELECT "a %s ?1 $1 {{}}" AS v FROM "it's ""100%"""''')
    assert tags(reached(url)).keys() == {'it\'s "100%".a %s ?1 $1 {}', "assay_sample_0.v"}


def test_a_column_that_is_blank_in_its_first_thousands_of_rows_is_still_tagged(new_warehouse):
    url = new_warehouse(f"""CREATE TABLE t (c1 text, c2 text); INSERT INTO t {COUNTING.format(" WHERE i < 5000")}
        SELECT CASE WHEN i > 4990 THEN '{SSN}' END, CASE WHEN i > 4990 THEN 'ana@example.com' ELSE ' ' END FROM n""")
    assert tags(reached(url)) == {"t.c1": "national_id", "t.c2": "email"}


def test_json_arrays_and_network_addresses_are_read_as_text(postgres):
    url = postgres.database("""CREATE TABLE t (a jsonb, b text[], c inet, d bytea, e point, f char(20));
        INSERT INTO t VALUES ('{"salary": 1}', '{ana@example.com}', '84.12.99.7', 'abc', '(1,2)', '536-90-4399')""")
    assert tags(reached(url)) == {"t.a": "salary", "t.b": "email", "t.c": "ip", "t.f": "national_id"}


def test_five_hundred_tables_are_sampled_in_a_few_statements(new_warehouse, monkeypatch):
    tables = (f"CREATE TABLE t{n} (c7 text); INSERT INTO t{n} VALUES ('{SSN}');" for n in range(500))
    url, statements = new_warehouse(f"BEGIN; {''.join(tables)} COMMIT"), []
    engine = type(engine_for(url))
    fetch = engine.fetch
    monkeypatch.setattr(engine, "fetch", lambda *given: statements.append(given) or fetch(*given))
    assert len(tags(reached(url))) == 500
    assert len(statements) < 10


def test_an_endless_view_and_a_failing_one_lose_only_their_own_samples(new_warehouse, monkeypatch):
    monkeypatch.setattr(sampling, "STATEMENT_SECONDS", 0.4)
    found = reached(
        new_warehouse(f"""CREATE TABLE t (c7 text, n bigint); INSERT INTO t VALUES ('{SSN}', -9223372036854775807 - 1);
        CREATE VIEW a_endless AS {COUNTING.format("")} SELECT max(i) || '' AS c1, min(i) || '' AS email FROM n;
        CREATE VIEW b_failing AS SELECT abs(n) || '' AS c1, c7 FROM t; CREATE VIEW c_sound AS SELECT c7 FROM t""")
    )
    assert tags(found).keys() == {"t.c7", "a_endless.email", "b_failing.c7", "c_sound.c7"}
    assert {name for _, name in found.unsampled} == {"a_endless", "b_failing"}


def test_when_time_runs_out_names_still_tag(new_warehouse, monkeypatch):
    monkeypatch.setattr(sampling, "TOTAL_SECONDS", 0)
    found = reached(new_warehouse(f"CREATE TABLE t (c7 text, fax text); INSERT INTO t VALUES ('{SSN}', '')"))
    assert (tags(found), len(found.unsampled)) == ({"t.fax": "phone"}, 1)


@pytest.mark.parametrize("cell", ["x'ff00fe'", "CAST(x'ff' AS text)", "printf('%.9000000c', 'x')"])
def test_a_cell_that_is_binary_or_huge_does_not_cost_its_neighbour_a_tag(tmp_path, cell):
    run_sql(url := f"sqlite:///{tmp_path}/db", f"CREATE TABLE t (a, c7); INSERT INTO t VALUES ({cell}, '{SSN}')")
    assert tags(reached(url)) == {"t.c7": "national_id"}
