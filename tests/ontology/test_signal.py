from itertools import permutations

import pytest

from apps.ontology.signal import Signal, weakest

STATES = ("draft", "applied", "confirmed")


@pytest.mark.parametrize(
    ("method", "source", "confidences"),
    [
        ("manually_authored", "author", ["MEDIUM", "HIGH", "HIGH"]),
        ("fk_constraint", "schema", ["MEDIUM", "HIGH", "HIGH"]),
        ("dbt_import", "dbt", ["MEDIUM", "HIGH", "HIGH"]),
        ("llm_suggested", "llm", ["LOW", "MEDIUM", "HIGH"]),
        ("observed_in_query_log", "query_log", ["LOW", "MEDIUM", "HIGH"]),
    ],
)
def test_confidence_follows_from_both_axes(method, source, confidences):
    assert [Signal(method, state).confidence for state in STATES] == confidences
    assert Signal(method).provenance == {"source": source, "inference_method": method, "validation_state": "applied"}


def test_the_weakest_goes_by_confidence_then_validation_then_method_in_any_order():
    rising = [
        Signal("llm_suggested", "draft"),
        Signal("observed_in_query_log"),
        Signal("fk_constraint"),
        Signal("manually_authored"),
        Signal("llm_suggested", "confirmed"),
    ]
    for start, signal in enumerate(rising):
        assert {weakest(each) for each in permutations(rising[start:])} == {signal}
