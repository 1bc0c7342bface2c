"""Arithmetic on results: exact, with NULL as SQL has it, and right or refused."""

import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace
from random import Random

import pytest

from apps.checks.computing import Computation, Field, Frame, work_out
from apps.core.inputs import parse
from apps.core.refusal import Refusal

SHOP, YEAR, SALES = Field("shop", "text"), Field("year", "text"), Field("sales", "decimal", additive=True)
ROWS = [["Leeds", "2024", "0.10"], ["Leeds", "2025", "0.20"], ["York", "2024", "0.20"], [None, "2025", None]]
BOTH_YEARS = Frame("a.1", [SHOP, YEAR, SALES], ROWS)
RENT = Frame("a.2", [SHOP, Field("rent", "integer", additive=True)], [["Leeds", 5], ["Hull", 7], [None, 1]])


def worked(operation, frame=BOTH_YEARS, other=None, **more):
    asked = {"operation": operation, "receipt": frame.receipt, **({"other": other.receipt} if other else {}), **more}
    return work_out(parse(Computation, asked), frame, other)


def refused(*arguments, **more):
    with pytest.raises(Refusal) as caught:
        worked(*arguments, **more)
    return caught.value


def names(frame):
    return [each.name for each in frame.fields]


def one_column(*cells, kind="decimal"):
    return Frame("a.1", [Field("n", kind, additive=True)], [[cell] for cell in cells])


@pytest.mark.parametrize(
    ("operation", "frame", "wanted"),
    [
        ("sum", one_column(0.1, 0.2, kind="float"), "0.3"),
        ("sum", one_column("1" + "0" * 40, "0.01"), "1" + "0" * 40 + ".01"),
        ("sum", one_column(2**62, 2**62, kind="integer"), str(2**63)),
        ("sum", one_column(None), None),
        ("sum", one_column(), None),
        ("count", one_column(), 0),
        ("average", one_column("1", None, "2"), "1.5"),
        ("average", one_column("10000000", "0", "0"), "3333333.3333333333333"),
        ("max", one_column("9", "10", None), "10"),
    ],
)
def test_totals_are_exact_and_skip_null(operation, frame, wanted):
    assert worked(operation, frame).rows == [[wanted]]


def test_a_share_is_of_its_group_and_of_nothing_is_null():
    assert [row[-1] for row in worked("share").rows] == ["0.2", "0.4", "0.4", None]
    assert [row[-1] for row in worked("share", by="year").rows] == ["0.3333333333333", "1", "0.6666666666667", None]
    assert worked("share", one_column("1", "-1")).rows == [["1", None], ["-1", None]]


def test_the_top_of_a_ranking_keeps_its_ties():
    assert [row[-1] for row in worked("rank").rows] == [1, 1, 3, None]
    assert [row[0] for row in worked("rank", top=1).rows] == ["Leeds", "York"]
    assert worked("rank", top=1, ascending=True).rows == [["Leeds", "2024", "0.10", 1]]


def test_a_pivot_gives_columns_that_can_be_compared():
    wide = worked("pivot", across="year")
    assert names(wide) == ["shop", "2024", "2025"]
    assert wide.rows == [["Leeds", "0.10", "0.20"], ["York", "0.20", None], [None, None, None]]
    change = worked("difference", wide, baseline="2024")
    assert [row[-1] for row in change.rows] == ["0.10", None, None]
    assert worked("growth", wide, baseline="2024").rows[0][-1] == "1"
    assert refused("sum", change, column="2025:difference").code == "not_additive"


def test_two_results_are_compared_on_the_columns_that_they_share():
    now, then = (Frame("a.1", [SHOP, SALES], rows) for rows in ([["A", "5"], ["B", "1"]], [["B", "0"], ["A", "-10"]]))
    grown = worked("growth", now, then)
    assert names(grown) == ["shop", "sales", "sales_2", "sales:growth"]
    assert grown.rows == [["A", "5", "-10", "1.5"], ["B", "1", "0", None]]
    assert worked("sum", worked("difference", now, then), column="sales:difference").rows == [["16"]]


def test_a_join_that_repeats_a_row_keeps_it_from_being_added():
    joined = worked("join", other=RENT)
    assert worked("sum", joined, column="sales").rows == [["0.50"]]
    for later in (joined, worked("rank", joined, column="sales")):
        assert {refused(each, later, column="rent").code for each in ("sum", "average", "share")} == {"not_additive"}
    assert refused("pivot", joined, column="rent", across="shop", by=["shop"]).code == "not_additive"
    assert refused("join", other=BOTH_YEARS, by=["shop"]).code == "grain_conflict"


def test_keys_match_by_value_whatever_their_spelling():
    left = Frame("a.1", [Field("id", "integer"), Field("at", "timestamptz")], [[1, "2025-01-01T01:00:00+01:00"]])
    right = Frame("a.2", [Field("n", "decimal"), Field("on", "timestamptz"), SHOP], [["1.0", "2025-01-01T00:00Z", "A"]])
    assert worked("join", left, right, by=["id", "at"], other_by=["n", "on"]).rows == [[*left.rows[0], "A"]]


def test_a_truncated_result_is_never_taken_for_the_whole():
    cut = replace(BOTH_YEARS, truncated=True)
    for operation in ("sum", "average", "min", "max", "count", "share", "rank"):
        assert refused(operation, cut).code == "truncated_result"
    assert refused("pivot", cut, across="year").code == "truncated_result"
    assert refused("join", RENT, cut).code == refused("difference", cut, RENT).code == "truncated_result"
    assert worked("difference", cut, column="sales", baseline="sales").truncated


def test_a_result_past_a_bound_is_refused():
    diagonal = Frame("a.1", [SHOP, YEAR, SALES], [[str(n), str(n), "1"] for n in range(10_000)])
    assert "10,001 columns" in refused("pivot", diagonal, across="year").message
    assert "bytes" in refused("join", diagonal, Frame("a.2", [Field("note")], [["x" * 10**6]])).message
    assert "10,003 rows" in refused("join", diagonal, RENT).message


@pytest.mark.parametrize(
    ("operation", "more", "words"),
    [
        ("sum", {"column": "sale"}, "Did you mean sales?"),
        ("sum", {"column": "shop"}, "Name a column of numbers. The choices are sales."),
        ("sum", {"top": 3}, "sum takes only column, by"),
        ("sum", {"frame": one_column("NaN")}, "leaves it out"),
        ("sum", {"frame": one_column("1e999999", "1")}, "leaves it out"),
        ("sum", {"frame": Frame("a.1", [SALES, SALES], []), "column": "sales"}, "give each its own name"),
        ("sum", {"frame": Frame("a.1", [SALES, RENT.fields[1]], [])}, "The choices are rent, sales."),
        ("pivot", {}, "needs `across`"),
        ("difference", {}, "pivot them first"),
        ("growth", {"baseline": "sales", "by": ["shop"]}, "matching the rows of `other`"),
        ("join", {"other": RENT, "by": ["shop"], "other_by": ["rent"]}, "never match"),
        ("join", {"other": RENT, "other_by": ["shop"]}, "as many columns"),
    ],
)
def test_a_refusal_names_the_fix(operation, more, words):
    assert words in refused(operation, **more).message


@pytest.mark.parametrize("seed", range(40))
def test_it_agrees_with_sql(seed):
    random = Random(seed)
    rows = [[random.choice([*"abc", None]), random.choice([None, *range(-2, 4)])] for _ in range(random.randrange(9))]
    others = [[key, random.randrange(9)] for key in random.sample([*"bcd", None], random.randrange(5))]
    left, right = Frame("a.1", [SHOP, Field("n", "integer", additive=True)], rows), replace(RENT, rows=others)
    questions = {
        **{f"SELECT shop, {f}(n) FROM l GROUP BY 1": worked(f, left, by="shop") for f in ("sum", "min", "max")},
        "SELECT shop, count(n) FROM l GROUP BY 1": worked("count", left, by="shop", column="n"),
        "SELECT *, iif(n IS NULL, NULL, rank() OVER (PARTITION BY shop ORDER BY n DESC)) FROM l": worked(
            "rank", left, by="shop"
        ),
        **{
            f"SELECT * FROM l {kind} JOIN r USING (shop)": worked("join", left, right, keep=keep)
            for kind, keep in (("FULL", "all"), ("LEFT", "first"), ("INNER", "matched"))
        },
        "SELECT *, n - rent FROM l FULL JOIN r USING (shop)": worked("difference", left, right),
    }
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("CREATE TABLE l (shop, n); CREATE TABLE r (shop, rent)")
        database.executemany("INSERT INTO l VALUES (?, ?)", rows)
        database.executemany("INSERT INTO r VALUES (?, ?)", others)
        for sql, result in questions.items():
            assert Counter(map(tuple, result.rows)) == Counter(database.execute(sql)), sql
