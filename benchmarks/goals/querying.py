"""Compiled SQL beside hand-written SQL, on a million order lines whose keys are enforced."""

import time
from contextlib import closing
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from apps.core.inputs import parse
from apps.demo import company
from apps.ontology.definition import Layer
from apps.ontology.overlay import overlay
from apps.products.compiler.blueprint import Manifest
from apps.products.compiler.planner import plan
from apps.products.compiler.request import Query
from apps.products.compiler.sql import statement
from apps.products.content import freeze
from apps.warehouse.client import Warehouse
from benchmarks.failure import require
from benchmarks.report import Row, within
from benchmarks.rounds import medians
from benchmarks.stage import Stage
from tests.support.services import execute

CASES = Path(__file__).with_name("querying.yaml")
# In seconds. A quick statement is repeated until then.
SHORTEST_ROUND = 0.02


def measure(stage: Stage) -> list[Row]:
    suite = yaml.safe_load(CASES.read_text())
    url = stage.postgres.database(company.SCHEMA.read_text() + suite["rows"])
    execute(url, "VACUUM ANALYZE")
    with closing(Warehouse(url)) as warehouse:
        facts = overlay(warehouse.catalogue(), {"author": Layer(metrics=suite["metrics"])}, {}, warehouse.engine).facts
        blueprint = freeze(
            Manifest(ontology="large", entities=suite["entities"], metrics=list(facts.metrics)), facts
        ).blueprint()
        rows = []
        for name, case in suite["cases"].items():
            written = statement(blueprint, plan(blueprint, parse(Query, case["request"])))
            ours, theirs = (
                partial(warehouse.fetch, written.sql, written.parameters),
                partial(warehouse.fetch, case["sql"]),
            )
            require(_numbers(ours(), case) == _numbers(theirs(), case), f"The two statements disagree on {name}.")
            seconds = medians({"ours": partial(_elapsed, ours), "theirs": partial(_elapsed, theirs)})
            rows.append(within(f"SQL: {name}", seconds["ours"], "Hand-written", seconds["theirs"], times=1.2))
    return rows


def _elapsed(fetch: Any) -> float:
    """By the clock, since the work is the warehouse's and may be spread over its workers."""
    start, runs = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < SHORTEST_ROUND:
        fetch()
        runs += 1
    return elapsed / runs


def _numbers(rows: list[Any], case: dict[str, Any]) -> list[list[Decimal | None]]:
    first, count = len(case["request"].get("dimensions", ())), len(case["request"]["metrics"])
    return [[cell and round(Decimal(cell), 6) for cell in row[first : first + count]] for row in rows]
