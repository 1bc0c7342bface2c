import pytest

from apps.checks.sources import Column, Passage, Table
from tests.checks.test_figures import COUNTRIES, QUARTERS, verdicts

STAFF = Table(
    "staff",
    [
        Column("name"),
        Column("calls_won", synonyms=("pitches",)),
        Column("calls_made", synonyms=("pitches",)),
        *map(Column, ["refunds", "late_refunds", "visits"]),
    ],
    [["Ann Berg", 7, 12, 1, 0, 31], ["Raj Rao", 4, 15, 6, 2, 26], ["Eva Lund", 9, 11, 2, 1, 44]],
)
YEARS = Table(
    "by_year",
    [Column("year"), Column("orders"), Column("revenue")],
    [[2021, 1200, "96000.00"], [2022, 1380, "115920.00"], [2023, 1710, "150480.00"], [2024, 1625, "154375.00"]],
)
STOCK = Table(
    "stock",
    [Column("site"), Column("units"), Column("damaged"), Column("price"), Column("opened")],
    [["Oslo", 1840, 92, "3.20", "2022-05-01"], ["Lima", 965, 134, "4.10", "2022-08-14"]],
)


def flags(answer, *sources):
    return [verdict == "unreceipted" or verdict[0].isdigit() for verdict in verdicts(answer, *sources)]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Ann landed 7-of-12 pitches.", [False, False]),
        ("Ann landed 7-of-15 pitches.", [False, True]),
        ("Ann landed 7-of-7 pitches.", [False, True]),
        ("Eva beat Raj 44-26.", [False, False]),
        ("Eva beat Raj 44-15.", [True, True]),
        ("Visits run 26-44.", [False, False]),
    ],
)
def test_a_pair_must_fit_one_row_or_one_column(answer, expected):
    assert flags(answer, STAFF) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Ann had 31 visits and a refund.", ["quoted", "quoted"]),
        ("Raj had 26 visits and a refund.", ["quoted", "6"]),
        ("Eva had 44 visits and a pair of refunds.", ["quoted", "quoted"]),
        ("Raj had 26 visits and a refund policy to learn.", ["quoted"]),
        ("Raj had two refunds.", ["6"]),
        ("Raj had two late refunds.", ["quoted"]),
    ],
)
def test_a_count_in_words_is_checked_against_the_column_that_it_names(answer, expected):
    assert verdicts(answer, STAFF) == expected


@pytest.mark.parametrize(
    "answer",
    [
        "Raj was the only other one on the team to be out on the road all week long, as he made 44 visits.",
        "Raj is next with 44 visits.",
    ],
)
def test_a_pronoun_or_a_description_keeps_the_subject(answer):
    assert verdicts(answer, STAFF) == ["26"]


@pytest.mark.parametrize("answer", ["It is her third straight win.", "She won four in a row.", "Two of the last five."])
def test_a_run_is_unreceipted_where_no_source_could_show_one(answer):
    assert verdicts(answer, STAFF) == ["unreceipted"]
    assert verdicts(answer, QUARTERS) == verdicts(answer, STAFF, Passage("notes", "")) == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Ann and Raj had 31 and 26.", [False, False]),
        ("Ann and Raj had 26 and 31.", [True, True]),
        ("Ann has 31 visits, Raj 15.", [False, True]),
        ("Ann's visits were 31 against 26.", [False, False]),
        ("Ann's visits were 31 against 15.", [False, True]),
    ],
)
def test_a_list_or_a_comparison_keeps_its_order_and_its_column(answer, expected):
    assert flags(answer, STAFF) == expected


def test_the_largest_is_not_a_row_from_the_middle():
    assert verdicts("The largest is 303.96.") == ["unreceipted"]


def test_money_is_not_taken_from_a_column_of_counts():
    assert flags("The USA took $523.06 on 91 invoices. Canada took $56.", COUNTRIES) == [False, False, True]


@pytest.mark.parametrize(
    ("column", "cells", "name"),
    [("hour", [9, 15], "3pm"), ("rental_days", [5, 3], "A 3-day loan"), ("product", ["Chair", "Desk"], "Desks")],
)
def test_a_row_is_known_by_its_hour_its_size_or_its_plural(column, cells, name):
    table = Table("t", [Column(column), Column("orders")], list(zip(cells, [410, 846], strict=True)))
    assert verdicts(f"{name} had 410 orders.", table) == ["846"]


@pytest.mark.parametrize(
    ("answer", "table", "operation"),
    [
        ("Revenue grew 17.2% a year.", YEARS, "growth"),
        ("2024 came to about $12,865 a month.", YEARS, "conversion"),
        ("2023 was 16.5% above the average.", YEARS, "growth"),
        ("The stock is worth $9,844.50.", STOCK, "product"),
        ("The weighted average price is $3.51.", STOCK, "average"),
        ("Oslo has 1,748 units in good order.", STOCK, "difference"),
        ("Oslo opened 105 days before Lima.", STOCK, "difference"),
    ],
)
def test_paces_weights_remainders_and_spans_are_derived(answer, table, operation):
    assert verdicts(answer, table) == [operation]


def test_a_figure_may_be_worked_out_from_the_questions_target():
    assert verdicts("Canada is $46.04 short.", question="Did Canada reach $350?") == ["difference"]


def test_a_rise_is_measured_from_the_smaller_value():
    assert verdicts("From 2022 to 2023 orders had a jump of 23.9%.", YEARS) == ["growth"]
    assert verdicts("From 2022 to 2023 orders had a jump of 19.3%.", YEARS) == ["unreceipted"]
