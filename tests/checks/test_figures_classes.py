from dataclasses import replace

import pytest

from apps.checks.figures import Figure, Origin, trace
from apps.checks.sources import Column, Table
from apps.turns.receipts import source_of
from tests.checks.test_figures import COUNTRIES, verdicts

STATUSES = Table("t", [Column("status", codes={"1": "open", "4": "void"}), Column("orders")], [[1, 12], [2, 30]])


def test_a_computed_cell_is_receipted_only_on_its_own_row():
    computed = replace(COUNTRIES, computed=True)
    assert verdicts("The USA took 523.06. France took 303.96.", computed) == ["receipted", "195.10"]


def test_a_filters_value_and_the_limit_are_literal_but_parts_of_a_date_are_not():
    table = replace(COUNTRIES, literals=("77.5", "2024-03-17", "250"))
    assert verdicts("I used 77.5, then 250, then 17.", table) == ["literal", "literal", "unreceipted"]


def test_a_value_in_the_sql_is_literal_but_a_position_or_a_name_is_not():
    table = replace(COUNTRIES, sql="SELECT * FROM t63 WHERE kind IN (611,712) ORDER BY 9 DESC")
    assert verdicts("I used 712, then 63, then 9.", table) == ["literal", "unreceipted", "unreceipted"]


def test_a_filter_does_not_excuse_what_the_rows_contradict():
    assert verdicts("Canada has 250 invoices.", replace(COUNTRIES, literals=("250",))) == ["56"]


def test_a_declared_code_points_at_its_column():
    assert trace("None is marked 4.", "", [STATUSES]) == [Figure(15, 16, "declared", origins=(Origin(0, (), 0),))]


def test_a_code_does_not_excuse_a_wrong_cell():
    assert verdicts("Status 1 has 4 orders.", STATUSES) == ["12"]


def test_a_stored_result_keeps_its_codes_literals_and_origin():
    columns = [{"name": "status", "codes": {"1": "open"}}]
    table = source_of({"name": "t", "columns": columns, "rows": [], "computed": True, "literals": [5, "web"]})
    assert table == Table("t", [Column("status", codes={"1": "open"})], [], computed=True, literals=("5", "web"))


@pytest.mark.parametrize(
    ("answer", "expected", "operation"),
    [("We took $1,131.70.", "1112.36", "sum"), ("A market is worth $271.33 to us.", "278.09", "average")],
)
def test_a_near_miss_says_what_the_rows_give(answer, expected, operation):
    (figure,) = trace(answer, "", [COUNTRIES])
    assert (figure.kind, figure.expected, figure.operation) == ("unreceipted", expected, operation)
    assert figure.origins == (Origin(0, (), 2),)


def test_a_truncated_table_has_no_total_to_miss():
    assert verdicts("We took $1,131.70.", replace(COUNTRIES, truncated=True)) == ["unreceipted"]


def test_the_rows_of_a_truncated_table_may_be_counted_as_shown():
    assert verdicts("The list was cut off after 4 countries.", replace(COUNTRIES, truncated=True)) == ["count"]
