"""The compiler against an independent evaluator, on warehouses and requests drawn at random."""

from collections import Counter
from contextlib import closing
from decimal import Decimal
from random import Random

import pytest

from apps.core.refusal import Refusal
from apps.products.compiler.planner import plan
from apps.products.compiler.request import Query
from apps.products.compiler.sql import statement
from apps.products.reads import run
from apps.warehouse.client import Warehouse
from tests.products import oracle
from tests.products.serving import content_of
from tests.products.worlds import World, as_json
from tests.support.warehouses import run_sql


def same(got, wanted):
    """A quotient may be cut short. Everything else must match exactly."""
    if isinstance(wanted, Decimal) and isinstance(got, str):
        return abs(Decimal(got) - wanted) < Decimal("1e-12")
    return got == as_json(wanted) and type(got) is type(as_json(wanted))


def outcome(world, request, blueprint, warehouse):
    if codes := oracle.refusals(world, request):
        with pytest.raises(Refusal) as refused:
            plan(blueprint, Query(**request.body()))
        assert refused.value.code in codes
        return refused.value.code
    wanted, more = oracle.answer(world, request)
    result = run(blueprint, warehouse, plan(blueprint, Query(**request.body())))
    assert (len(result.rows), result.truncated) == (len(wanted), more), (result.sql, result.rows, wanted)
    for got, row in zip(result.rows, wanted, strict=True):
        assert all(same(*cells) for cells in zip(got, row, strict=True)), (result.sql, result.rows, wanted)
    return "rows" if wanted else "empty"


def compare(url, seed, requests):
    world, outcomes = World(Random(seed)), Counter()
    run_sql(url, world.script())
    with closing(Warehouse(url)) as warehouse:
        blueprint = content_of(warehouse.catalogue(), warehouse.engine, **world.definition()).blueprint()
        for request in (world.request() for _ in range(requests)):
            try:
                outcomes[outcome(world, request, blueprint, warehouse)] += 1
            except BaseException as failure:
                failure.add_note(f"seed {seed}: {request.body()}")
                raise
    return outcomes


def test_every_request_is_answered_as_the_rows_say_or_is_rightly_refused(new_warehouse):
    url = new_warehouse("")
    outcomes = sum((compare(url, seed, requests=50) for seed in range(12)), Counter())
    assert outcomes.keys() == {"rows", "empty", "ambiguous_path", "grain_conflict", "unknown_member"}
    assert outcomes["rows"] > 150


def shuffled(value, random):
    if isinstance(value, dict):
        return {key: shuffled(value[key], random) for key in random.sample(list(value), len(value))}
    return [shuffled(each, random) for each in random.sample(value, len(value))] if isinstance(value, list) else value


def compiled(blueprint, request):
    try:
        planned = plan(blueprint, Query(**request.body()))
    except Refusal as refusal:
        return refusal.code, refusal.suggestions
    return str(planned), statement(blueprint, planned).sql


def test_the_order_of_declarations_changes_no_byte_of_sql_and_no_refusal(new_warehouse):
    url = new_warehouse("")
    for random in map(Random, range(4)):
        world = World(random)
        run_sql(url, world.script())
        with closing(Warehouse(url)) as warehouse:
            catalogue = warehouse.catalogue()
        backwards = catalogue.model_copy(update={"tables": catalogue.tables[::-1]})
        first = content_of(catalogue, warehouse.engine, **world.definition())
        second = content_of(backwards, warehouse.engine, **shuffled(world.definition(), random))
        assert first == second
        one, other = first.blueprint(), second.blueprint()
        for request in (world.request() for _ in range(40)):
            assert compiled(one, request) == compiled(other, request)
