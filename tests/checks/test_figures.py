from dataclasses import replace

import pytest

from apps.checks.figures import Figure, Origin, trace
from apps.checks.sources import Column, Passage, Table

COUNTRIES = Table(
    "by_country",
    [Column("invoice.billing_country", additive=False), Column("invoices", synonyms=("orders",)), Column("total")],
    [["USA", 91, "523.06"], ["Canada", 56, "303.96"], ["France", 35, "195.10"], ["Czech Republic", 14, "90.24"]],
)
QUARTERS = Table(
    "by_quarter",
    [Column("invoice.invoice_date:quarter", additive=False), Column("country", additive=False), Column("total")],
    [
        ["2024-01-01", "USA", "143.86"],
        ["2024-01-01", "Canada", "80.10"],
        ["2024-04-01", "USA", "112.86"],
        ["2024-04-01", "Canada", "95.55"],
    ],
)


def verdicts(answer, *sources, question=""):
    """Each figure's class, or its operation if derived, or the expected value if contradicted."""
    figures = trace(answer, question, sources or [COUNTRIES])
    return [figure.expected or figure.operation or figure.kind for figure in figures]


def test_a_cell_is_quoted_and_a_total_derived_each_with_its_origin():
    assert trace("The USA leads with 523.06 of a total of 1,112.36.", "", [Passage("note", ""), COUNTRIES]) == [
        Figure(19, 25, "quoted", origins=(Origin(1, (0,), 2),)),
        Figure(40, 48, "derived", operation="sum", origins=(Origin(1, (), 2),)),
    ]


def test_a_wrong_total_is_contradicted_with_the_right_one():
    figure = trace("The USA leads with 523.06 of a total of 1,121.36.", "", [COUNTRIES])[1]
    assert figure == Figure(40, 48, "contradicted", "1112.36", "sum", (Origin(0, (), 2),))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Canada came to $523.06.", ["303.96"]),
        ("The total for the USA is 977.10.", ["523.06"]),
        ("We took $523.06 in Canada.", ["303.96"]),
        ("It runs from $195.10 (Canada) to $523.06 (USA).", ["303.96", "quoted"]),
        ("Canada has 91 orders.", ["56"]),
        ("Canada has 304 invoices.", ["56"]),
        ("The Czech figure is $195.10.", ["90.24"]),
        ("Canada is second. It has 91 invoices.", ["56"]),
        ("Canada and France took $195.10 and $303.96 respectively.", ["303.96", "195.10"]),
        ("1. USA: $523.06\n2. Canada: $195.10", ["quoted", "303.96"]),
        ("**Canada**\n- Invoices: 56\n- Total: $523.06", ["quoted", "303.96"]),
        ("| Country | Orders | Total |\n|---|---|---|\n| Canada | 35 | 303.96 |", ["56", "quoted"]),
        ("| | USA | Canada |\n|---|---|---|\n| Invoices | 91 | 91 |", ["quoted", "56"]),
    ],
)
def test_a_figure_on_the_wrong_row_or_column_is_contradicted(answer, expected):
    assert verdicts(answer) == expected


@pytest.mark.parametrize(
    "answer",
    [
        "The USA took $523.06 against $303.96 for Canada.",
        "The USA took $523.06 and the runner-up $303.96.",
        "After the USA, the largest market took $303.96.",
        "France took $195.10, and Czechia has 14 invoices.",
        "The largest market took $523.06.",
    ],
)
def test_a_figure_that_the_text_does_not_pin_on_the_subject_may_be_another_rows(answer):
    assert set(verdicts(answer)) == {"quoted"}


def test_names_from_two_columns_narrow_to_one_row():
    answer = "In Q1 2024 the USA took 143.86 and Canada 80.10; in the second quarter Canada took 80.10."
    assert verdicts(answer, QUARTERS) == ["quoted", "quoted", "95.55"]


@pytest.mark.parametrize(("grain", "name"), [("month", "March 2024"), ("year", "2024"), ("day", "1 March")])
def test_a_period_is_known_by_its_spoken_name(grain, name):
    columns = [Column(f"invoice.invoice_date:{grain}", additive=False), Column("total")]
    table = Table("t", columns, [["2023-02-01", "46.62"], ["2024-03-01", "44.10"]])
    assert verdicts(f"{name} came to 46.62.", table) == ["44.10"]


@pytest.mark.parametrize(
    ("answer", "operation"),
    [
        ("The top three come to $1,022.12.", "sum"),
        ("The USA and France together have 126 invoices.", "sum"),
        ("The last two come to $285.34.", "sum"),
        ("The average is $278.09.", "average"),
        ("The median is $249.53.", "median"),
        ("There are 4 countries.", "count"),
        ("The USA makes up 47% of the total.", "share"),
        ("The USA is $219.10 ahead of Canada.", "difference"),
        ("Outside the USA we took $589.30.", "sum"),
        ("The USA is 1.7x Canada.", "ratio"),
        ("Canada averages $5.43 per invoice.", "ratio"),
        ("Canada is 42% lower than the USA.", "growth"),
    ],
)
def test_arithmetic_on_cells_is_derived(answer, operation):
    assert verdicts(answer) == [operation]


def test_a_change_of_unit_is_derived():
    table = Table("t", [Column("job"), Column("duration_ms")], [["Backup", 5286953], ["Index", 60000]])
    assert verdicts("Backup ran for 88 minutes.", table) == ["conversion"]


def test_a_derived_figure_points_at_each_operand():
    (figure,) = trace("The USA is $219.10 ahead of Canada.", "", [COUNTRIES])
    assert figure.origins == (Origin(0, (0,), 2), Origin(0, (1,), 2))


def test_one_rows_share_does_not_vouch_for_another():
    assert verdicts("The USA is first. Canada makes up 47.0% of the total.") == ["unreceipted"]


@pytest.mark.parametrize("answer", ["The total is 1,112.36.", "The average is 278.09.", "There are 4 countries."])
def test_a_truncated_table_is_never_totalled(answer):
    assert verdicts(answer, replace(COUNTRIES, truncated=True)) == ["unreceipted"]


def test_named_rows_of_a_truncated_table_may_be_added():
    assert verdicts("The USA and Canada come to 827.02.", replace(COUNTRIES, truncated=True)) == ["sum"]


@pytest.mark.parametrize("answer", ["The total is 1,112.36.", "The USA and Canada come to 827.02."])
def test_a_column_that_is_not_additive_is_never_totalled(answer):
    table = replace(COUNTRIES, columns=[*COUNTRIES.columns[:2], Column("total", additive=False)])
    assert verdicts(answer, table) == ["unreceipted"]


def test_a_column_with_an_unreadable_cell_has_no_total():
    table = replace(COUNTRIES, rows=[*COUNTRIES.rows, ["Chile", 1, "NaN"]])
    assert verdicts("The total is 1,112.36.", table) == ["unreceipted"]


def test_a_number_in_a_passage_is_quoted():
    figures = trace("The limit is 2.5M, not 4M.", "", [Passage("policy", "The limit is 2,500,000.00 a year.")])
    assert [(figure.kind, figure.origins) for figure in figures] == [
        ("quoted", (Origin(0, (), None),)),
        ("unreceipted", ()),
    ]


def test_a_number_from_the_question_is_literal():
    assert verdicts("Nobody reached 600.", question="Did anyone reach 600?") == ["literal"]


def test_the_question_does_not_excuse_what_the_sources_contradict():
    assert verdicts("Yes, the USA has 600 invoices.", question="Does the USA have 600 invoices?") == ["91"]


GRAND_TOTAL = Table("all", [Column("total")], [["2328.60"]])
RATES = Table(
    "by_site",
    [Column("site"), Column("planned"), Column("shipped"), Column("defect_rate", additive=False)],
    [["Oslo", 1200, 1315, "0.062"], ["Lima", 850, 610, "0.048"], ["Accra", 300, 287, "0.018"]],
)


@pytest.mark.parametrize(
    "answer", ["The total is $2,382.60.", "We took $3,100.", "Revenue: 2,428.60", "It is over $2,500.", "$1.9K so far."]
)
def test_a_single_value_stated_wrongly_is_contradicted(answer):
    assert verdicts(answer, GRAND_TOTAL) == ["2328.60"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("We took $2,382.60 over 5 years.", ["2328.60", "unreceipted"]),
        ("We took $2,328.60. Next year may bring $2,400.", ["quoted", "unreceipted"]),
        ("There are 412 invoices.", ["unreceipted"]),
        ("That is $194.05 per month.", ["unreceipted"]),
    ],
)
def test_a_single_value_contradicts_only_the_figure_that_stands_for_it(answer, expected):
    assert verdicts(answer, GRAND_TOTAL) == expected


def test_a_single_value_does_not_contradict_the_questions_own_number():
    table = Table("t", [Column("count")], [[0]])
    assert verdicts("Nobody placed 60.", table, question="Who placed 60 orders?") == ["literal"]


def test_a_single_value_is_the_total_beside_a_truncated_table():
    assert verdicts("The total is 2,382.60.", replace(COUNTRIES, truncated=True), GRAND_TOTAL) == ["2328.60"]


@pytest.mark.parametrize(
    "answer",
    [
        "Our overseas markets total $611.11.",
        "France would need $17.77 to catch up.",
        "Canada and the rest combined: $377.70",
    ],
)
def test_a_figure_that_may_be_about_something_else_is_not_contradicted(answer):
    assert verdicts(answer) == ["unreceipted"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The US took $303.96.", ["523.06"]),
        ("France took $195.10 and CR $90.24, a combined $285.34.", ["quoted", "quoted", "sum"]),
        ("The USA outsells the next two combined (91 invoices).", ["quoted"]),
        ("The USA outsells the next two combined ($499.06).", ["sum"]),
        ("The bottom 3 average $196.43.", ["average"]),
        ("The USA took $523.06. The other 3 countries make up 53%.", ["quoted", "count", "share"]),
        ("The first half has 147 invoices.", ["sum"]),
        ("| Country | Cumulative share |\n|---|---|\n| Canada | 74% |", ["share"]),
        ("Countries above $150 make up 92% of the total.", ["quoted", "share"]),
        ("Canada took $303.96 and France $195.10. That is 105 invoices with Czechia.", ["quoted", "quoted", "sum"]),
    ],
)
def test_rows_are_picked_out_by_initials_place_remainder_or_threshold(answer, expected):
    assert verdicts(answer) == expected


def test_a_count_does_not_vouch_for_itself():
    assert verdicts("All 3 countries are listed.") == ["unreceipted"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("3 countries exceed $150.", ["count", "quoted"]),
        ("The USA took more than $400.", ["quoted"]),
        ("France took more than $400.", ["unreceipted"]),
        ("Some countries exceed $9,000.", ["unreceipted"]),
    ],
)
def test_a_round_threshold_needs_only_to_be_cleared(answer, expected):
    assert verdicts(answer) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Oslo is 1.4 percentage points above Lima.", ["difference"]),
        ("Oslo's share of what was shipped is 31.9 points above Lima's.", ["difference"]),
        ("Oslo shipped 110% of what was planned.", ["share"]),
        ("Oslo shipped 1,315 and Lima 610. The gap is 705, or 54%.", ["quoted", "quoted", "difference", "share"]),
        ("About 1 in 8 of all shipped is Accra's.", ["ratio"]),
        ("Lima shipped about 71% of what was planned.", ["share"]),
    ],
)
def test_rates_and_their_gaps_are_derived(answer, expected):
    assert verdicts(answer, RATES) == expected


def test_a_slash_reads_as_per():
    assert verdicts("Canada: $5.43/invoice") == ["ratio"]


def test_a_heading_names_rows_for_its_own_column_only():
    answer = "| Country | Q1 | Q2 | Total |\n|---|---|---|---|\n| USA | 143.86 | 112.86 | 256.72 |"
    assert verdicts(answer, QUARTERS) == ["quoted", "quoted", "sum"]


def test_a_word_that_only_brushes_a_column_leaves_the_row_open():
    table = Table("t", [Column("returned"), Column("sold")], [[318, 7420]])
    assert verdicts("318 of 7,420 items were returned.", table) == ["quoted", "quoted"]


def test_a_figure_far_from_its_subject_may_be_another_rows():
    answer = "France did well enough in a year in which the market that we enter most often came to $523.06."
    assert verdicts(answer) == ["quoted"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The top four come to 1,112.36.", "sum"),
        ("The four countries come to 1,112.36.", "unreceipted"),
        ("The overall total, with the top four, is 1,112.36.", "unreceipted"),
        ("The USA, Canada, France and Czech Republic put the total at 1,112.36.", "unreceipted"),
        ("Outside the USA we took $589.30.", "unreceipted"),
        ("The last two come to $285.34.", "unreceipted"),
        ("The USA is 47.0% of the total.", "unreceipted"),
    ],
)
def test_a_truncated_table_has_a_top_but_no_rest_or_end(answer, expected):
    assert verdicts(answer, replace(COUNTRIES, truncated=True)) == [expected]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Canada took $303.96, well under the usual $523.06.", ["quoted", "quoted"]),
        ("Non-US sales came from 105 invoices.", ["sum"]),
        ("Canada is a good part of the 196 invoices.", ["sum"]),
        ("The USA makes up 47%.", ["share"]),
        ("Per invoice it is $5.75, $5.43 and $6.45.", ["ratio", "ratio", "ratio"]),
    ],
)
def test_a_figure_need_not_be_the_last_named_rows_cell(answer, expected):
    assert verdicts(answer) == expected


def test_both_ends_of_a_span_of_periods_own_a_figure():
    assert verdicts("The USA took 112.86 in Q1–Q2.", QUARTERS) == ["quoted"]


def test_a_rate_gives_what_is_left_of_the_whole():
    assert verdicts("At Oslo 6.2% are faulty, so 93.8% pass.", RATES) == ["quoted", "share"]


def test_a_unit_written_against_the_digits_is_converted():
    table = Table("t", [Column("job"), Column("bytes")], [["Backup", 89_985_654_585], ["Index", 60000]])
    assert verdicts("Backup wrote 90GB.", table) == ["conversion"]


@pytest.mark.parametrize(
    "answer", ["Oslo has 540.10 of a total of 743.30.", "Oslo 540.10, Lima 194.20. The total is 743.30."]
)
def test_a_total_is_contradicted_whatever_its_column_is_called(answer):
    table = Table("t", [Column("site"), Column("weight")], [["Oslo", "540.10"], ["Lima", "194.20"]])
    assert verdicts(answer, table)[-1] == "734.30"


def test_a_word_that_two_names_share_binds_neither_to_the_other():
    rows = [["USA", "523.06"], ["United Kingdom", "112.86"], ["New Delhi", "220"], ["Canada", "303.96"]]
    table = Table("sales", [Column("place"), Column("total")], rows)
    assert verdicts("The United States had $523.06.", table) == ["quoted"]
    assert verdicts("The United States had $112.86.", table) == ["523.06"]
    assert verdicts("New York had 777.", table) == ["unreceipted"]
    assert verdicts("Behind the USA, the runner-up had $303.96.", table) == ["quoted"]


def test_footnotes_numbered_exhibits_and_quoted_sql_hold_no_figures():
    assert verdicts("USA had 523.06 [1][^2] (see Table 3).\n```sql\nSELECT a FROM t GROUP BY 1 LIMIT 5\n```") == [
        "quoted"
    ]
