import pytest

from apps.core.refusal import Refusal
from apps.ontology.expressions import compile_expression
from apps.ontology.expressions.formulas import Formulas, Lag, Term
from apps.ontology.facts import Attribute, Entity, Metric
from apps.warehouse.catalogue import Shape
from apps.warehouse.engines import ENGINES

COLUMNS = {"a": Shape("integer"), "price": Shape("decimal", 2), "day": Shape("date")}
ENTITY = Entity(namespace="main", table="t", attributes={name: Attribute(shape=COLUMNS[name]) for name in COLUMNS})
AGGREGATES = {
    "n": "count(*)",
    "paid": "sum(price)",
    "twice": "2 * sum(a)",
    "gap": "sum(price) - sum(a)",
    "safe_gap": "coalesce(sum(price), 0) - count(a)",
    "mean": "avg(a)",
    "last": "max(day)",
}


def formula(text, engine="postgresql", **others):
    dialect = ENGINES[engine]
    aggregates = {name: compile_expression(expr, "t", ENTITY, dialect) for name, expr in AGGREGATES.items()}
    metrics = {name: Metric(entity="t", expr=expr) for name, expr in AGGREGATES.items()}
    metrics |= {name: Metric(expr=expr) for name, expr in {"it": text, **others}.items()}
    return Formulas(metrics, aggregates, dialect).of("it")


def test_a_formula_is_spelled_out_in_aggregates_each_read_once_at_each_time():
    found = formula("ratio - previous(previous_year(ratio)) + paid", ratio="paid / n")
    assert set(found.terms) == {Term(name, lag) for name in ("paid", "n") for lag in (Lag(), Lag(1, 1))}
    assert (len(found.terms), found.timed, formula("paid / n").timed) == (4, True, False)


def test_a_formula_has_the_type_of_its_arithmetic():
    shapes = {"n + twice": Shape("integer"), "n / twice": Shape("decimal"), "paid * paid": Shape("decimal", 4)}
    assert {text: formula(text).shape for text in shapes} == shapes


def test_a_formula_adds_up_only_if_no_null_can_swallow_a_part_of_it():
    additive = ["-paid / 100", "n + n", "coalesce(paid, 0) - n", "safe_gap + n"]
    others = ["paid - n", "twice + n", "gap", "coalesce(paid - n, 0)", "coalesce(paid) + n", "n + 1", "paid / n"]
    timed = ["previous(n)", "running_total(n)"]
    assert [text for text in additive + others + timed if formula(text).additive] == additive


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("1 + 2", "names no metric"),
        ("payd / n", "no metric named 'payd'"),
        ("sum(paid)", "names no entity"),
        ("it + 1", "it -> it"),
        ("paid > n", "a condition"),
        ("last", "calculates with numbers"),
        ("t.paid", "cannot use"),
        ("paid || 'x'", "cannot use"),
        ("(select 1) + n", "cannot use"),
        ("pg_sleep(n)", "cannot use"),
        ("previous(paid, 2)", "cannot use"),
        ("running_total(mean)", "do not add up"),
        ("running_total(gap)", "coalesce"),
        ("running_total(running_total(n))", "do not add up"),
        ("previous(running_total(n))", "a period back"),
    ],
)
def test_anything_but_sound_arithmetic_over_metrics_is_refused(engine, text, why):
    with pytest.raises(Refusal, match=why) as refused:
        formula(text, engine)
    assert refused.value.code == "invalid_metric"


def test_formulas_that_double_at_each_level_are_refused_before_they_are_spelled_out():
    doubling = {f"f{level}": f"f{level + 1} + f{level + 1}" for level in range(40)}
    with pytest.raises(Refusal, match="over 2,000 parts"):
        formula("f0", **doubling, f40="n")
