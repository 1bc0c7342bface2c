import re
import shlex

import pytest

from apps.core.refusal import Refusal
from apps.demo.walkthrough import walk_through
from tests.support.cast import OPERATOR, connect_as
from tests.support.warehouses import run_sql


def test_the_demo_shows_its_five_scenes_and_can_be_run_again(deployment):
    deployment.run("demo", "--no-serve")
    scenes = [" ".join(scene.split()) for scene in re.split(r"\n\d\. ", deployment.run("demo", "--no-serve"))[1:]]
    right, wrong, fan_out, masked, evidence = scenes
    assert "Verdict verified" in right
    assert "contradicted (expected 784904.53)" in wrong
    assert "Refused grain_conflict" in fan_out
    assert "Write to [email]." in masked
    assert "Tampered rejected." in evidence
    assert deployment.run(*shlex.split(evidence.partition("Try it assay ")[2])).startswith("Verified")


def test_the_company_has_the_gaps_of_real_data(company_url):
    for table, key in (("customer", "region_id"), ('"order"', "customer_id"), ("item", "category_id")):
        ((missing, total),) = run_sql(company_url, f"SELECT count(*) - count({key}), count(*) FROM {table}")
        assert 0 < missing < total / 10


def test_the_demo_does_not_take_over_a_connection_of_the_same_name(store, company_url):
    connect_as("demo", company_url)
    with pytest.raises(Refusal, match="in use here"):
        walk_through(OPERATOR, print)
