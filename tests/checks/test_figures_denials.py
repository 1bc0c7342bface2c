"""Wrong answers that match some cell or pass for no figure, each beside right ones that look like it."""

import pytest

from apps.checks.figures import trace
from apps.checks.sources import Column, Table

COUNTRIES = Table(
    "by_country",
    [Column("invoice.billing_country", additive=False), Column("invoices"), Column("total")],
    [["USA", 91, "523.06"], ["Canada", 56, "303.96"], ["France", 35, "195.10"], ["Brazil", 35, "190.10"]],
)
YEARS = Table(
    "by_year",
    [Column("invoice.invoice_date:year", additive=False), Column("total")],
    [["2021-01-01", "449.46"], ["2022-01-01", "481.45"], ["2023-01-01", "469.58"]],
)
MONTHS = Table(
    "by_month",
    [Column("invoice.invoice_date:month", additive=False), Column("total")],
    [["2024-02-01", "46.62"], ["2024-03-01", "44.10"]],
)
UNDATED = Table("by_month", [Column("month"), Column("total")], [["February", "46.62"], ["March", "44.10"]])
CHANNELS = Table(
    "by_channel",
    [Column("order.channel", additive=False), Column("revenue"), Column("orders")],
    [["web", "401200.10", 2100], ["store", "283704.43", 1500], ["partner", "100000.00", 420]],
)


def doubted(answer, *sources, question=""):
    figures = trace(answer, question, sources or [COUNTRIES])
    return [answer[f.start : f.end] for f in figures if f.kind in ("contradicted", "unreceipted")]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The USA spent 2000 dollars.", ["2000"]),
        ("The USA spent 2000 USD.", ["2000"]),
        ("The USA total was 1950.", ["1950"]),
        ("The USA came to 1950.", ["1950"]),
        ("The USA has a total of 1950.", ["1950"]),
        ("The USA spent 1950 in 2019.", ["1950"]),
        ("The data began around 2009.", []),
        ("USA: 1950", ["1950"]),
        ("In 2019 the USA spent 523.06.", []),
        ("The USA's 2019 total was 523.06.", []),
        ("From 2009 to 2013 the USA spent 523.06, as of March 2014.", []),
        ("The last full year was 2019.", []),
        ("The data covers 2009–2013.", []),
        ("The data covers 2009 to 2013.", []),
        ("USA (2019): 523.06", []),
    ],
)
def test_a_number_like_a_year_is_a_figure_where_an_amount_would_stand(answer, expected):
    assert doubted(answer) == expected


def test_a_year_from_the_question_needs_no_dating_word():
    assert trace("This covers 2019.", "Who bought most in 2019?", [COUNTRIES]) == []


@pytest.mark.parametrize(
    "written", ["USD900", "EUR900", "900USD", "USD1,900.50", "9" * 45, "9" * 400, "0." + "9" * 400]
)
def test_a_currency_code_or_great_length_does_not_hide_a_figure(written):
    assert doubted(f"The USA spent {written}.") == [written]


@pytest.mark.parametrize("written", ["USD523.06", "523.06USD", "523.06 on SKU900"])
def test_a_right_amount_may_have_a_code_against_it(written):
    assert [figure.kind for figure in trace(f"The USA spent {written}.", "", [COUNTRIES])] == ["quoted"]


@pytest.mark.parametrize(
    "answer",
    [
        "Total sales were $523.06.",
        "We took $523.06 in total.",
        "Japan spent $523.06.",
        "Japan leads with $523.06.",
        "We took $523.06 in Japan.",
        "Japan is the largest market at $523.06.",
        "The top country is Japan, with $523.06.",
        "Canada spent $303.96 and Japan $523.06.",
        "| Country | Total |\n|---|---|\n| Japan | $523.06 |",
    ],
)
def test_a_rows_value_is_neither_the_total_nor_a_strangers(answer):
    assert doubted(answer) == ["$523.06"]


@pytest.mark.parametrize(
    "answer",
    [
        "The top total is 523.06.",
        "Total sales in the biggest market were $523.06.",
        "The USA is ahead. Total sales there were $523.06.",
        "Total sales were $1,212.22.",
        "The United States spent $523.06.",
        "The United States has a total of $523.06.",
        "French customers spent $195.10.",
        "Half of the countries have 35 invoices.",
        "Two countries have 35 invoices.",
        "Brasil has 35 invoices.",
        "Revenue peaks at $523.06.",
        "Meanwhile, a smaller market took $195.10.",
    ],
)
def test_a_row_may_be_described_or_called_something_like_its_name(answer):
    assert doubted(answer) == []


def test_the_question_may_name_the_row_whose_total_is_given():
    assert doubted("The total was $523.06.", question="What did the USA spend?") == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("We sell to 35 countries.", ["35"]),
        ("We sell to 35 different countries.", ["35"]),
        ("We sell to 4 countries.", []),
        ("Some have 35 invoices.", []),
    ],
)
def test_a_number_of_what_the_rows_are_is_a_count_of_rows(answer, expected):
    assert doubted(answer) == expected


def test_another_table_may_hold_what_one_is_denied():
    assert doubted("We sell to 35 countries.", COUNTRIES, Table("all", [Column("n")], [[35]])) == []


@pytest.mark.parametrize(
    ("answer", "table", "expected"),
    [
        ("Sales in 2019 were $481.45.", YEARS, ["$481.45"]),
        ("March 2019 came to $44.10.", MONTHS, ["$44.10"]),
        ("June came to $44.10.", MONTHS, ["$44.10"]),
        ("Sales in 2022 were $481.45.", YEARS, []),
        ("The best year since 2019 brought $481.45.", YEARS, []),
        ("There is nothing for 2019, but 2021 came to $449.46.", YEARS, []),
        ("By December 2022 the year had brought $481.45.", YEARS, []),
        ("The best month of 2024 brought $46.62.", UNDATED, []),
    ],
)
def test_a_period_that_no_row_covers_has_no_cell(answer, table, expected):
    assert doubted(answer, table) == expected


@pytest.mark.parametrize(
    ("answer", "kind", "expected"),
    [
        ("Total revenue is $700,123.45.", "contradicted", "784904.53"),
        ("Total revenue is $500,123.45 across all channels.", "contradicted", "784904.53"),
        ("Total revenue is $784,904.53.", "derived", None),
        ("Online, total revenue is $500,123.45.", "unreceipted", None),
        ("Total revenue was $500,123.45 in 2023.", "unreceipted", None),
        ("Total refunds are $500,123.45.", "unreceipted", None),
    ],
)
def test_a_total_named_in_full_is_contradicted_however_far_off(answer, kind, expected):
    assert [(figure.kind, figure.expected) for figure in trace(answer, "", [CHANNELS])] == [(kind, expected)]
