from decimal import Decimal
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from apps.checks.figures import trace
from apps.checks.sources import Column, Passage, Table

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)

SITES = ["Oslo", "Lima", "Accra", "Hanoi", "Quito", "Perth"]
NUMBERS = "0 1 2 7 12 0.5 1,200 1.234,5 45% 3x 1.2M $4 -3 2024 March two twenty hundred million ² ٣"
WORDS = "the top of in per than total average median more between and respectively It weight hours site"
WORDS += " he a pair second straight row last days month against best annualised that those but"
MARKS = ["|", "\n", "\n|---|---|\n", "\n- ", ".", ",", "(", ")", "-", "7-of-12", "2-1"]
PIECES = [*SITES, *NUMBERS.split(), *WORDS.split(), *MARKS, "9" * 5000]
ODD = [None, True, "", "NaN", "1e999", "-inf", "9" * 5000, 10**400, "2024-03-01", "2024-Q1", "(5)", [1], {"a": 1}]

texts = st.lists(st.sampled_from(PIECES), max_size=30).map(" ".join) | st.text(max_size=30)
cells = st.sampled_from(ODD + SITES) | st.integers(-3, 12) | st.floats() | st.text(max_size=5)
columns = st.builds(Column, st.sampled_from(["site", "weight", "ms", "site_id", "year", "day:month", "hour", "", "."]))
tables = st.lists(columns, max_size=3).flatmap(
    lambda heads: st.builds(
        Table,
        st.just("t"),
        st.just(heads),
        st.lists(st.lists(cells, min_size=len(heads), max_size=len(heads)), max_size=5),
        st.booleans(),
    )
)
weights = st.lists(st.integers(10_000, 999_999), min_size=3, max_size=6, unique=True).map(
    lambda hundredths: [Decimal(value).scaleb(-2) for value in hundredths]
)


def by_site(values, truncated=False):
    rows = [[site, str(value)] for site, value in zip(SITES, values, strict=False)]
    return Table("t", [Column("site", additive=False), Column("weight")], rows, truncated)


@quick
@given(texts, texts, st.lists(tables | st.builds(Passage, st.just("p"), texts), max_size=3))
def test_any_input_gives_ordered_figures_whose_origins_exist(answer, question, sources):
    figures = trace(answer, question, sources)
    assert all(0 <= figure.start < figure.end <= len(answer) for figure in figures)
    assert all(a.end <= b.start for a, b in pairwise(figures))
    for figure in figures:
        assert bool(figure.origins) == (figure.kind in ("quoted", "derived") or figure.expected is not None)
        assert figure.kind == "unreceipted" or (figure.expected is not None) == (figure.kind == "contradicted")
        assert all(row < len(sources[origin.source].rows) for origin in figure.origins for row in origin.rows)


@quick
@given(weights)
def test_every_cell_is_quoted_from_its_own_row(values):
    answer = " ".join(f"{site} weighs {value:,}." for site, value in zip(SITES, values, strict=False))
    figures = trace(answer, "", [by_site(values)])
    assert [(figure.kind, figure.origins[0].rows) for figure in figures] == [
        ("quoted", (row,)) for row in range(len(values))
    ]


@quick
@given(weights)
def test_another_rows_value_is_always_contradicted(values):
    (figure,) = trace(f"Oslo weighs {values[1]:,}.", "", [by_site(values)])
    assert (figure.kind, figure.expected) == ("contradicted", str(values[0]))


@quick
@given(weights, st.booleans())
def test_a_total_is_derived_only_from_a_whole_table(values, truncated):
    (figure,) = trace(f"The total is {sum(values):,}.", "", [by_site(values, truncated)])
    assert figure.kind == ("unreceipted" if truncated else "derived")
