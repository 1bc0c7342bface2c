"""The compiler against an independent evaluator, on warehouses and requests drawn at random."""

import os
from collections import Counter
from contextlib import closing, contextmanager
from fractions import Fraction
from random import Random

import pytest

from apps.core.refusal import Refusal
from apps.products.compiler.planner import plan
from apps.products.compiler.request import Query
from apps.products.compiler.sql import statement
from apps.products.reads import run
from apps.warehouse.client import Warehouse
from tests.products import questions
from tests.products.oracle import replies
from tests.products.oracle.measures import TIMED, aggregates, operators
from tests.products.oracle.terms import as_json
from tests.products.oracle.walks import Walk, fans, paths, visible
from tests.products.serving import content_of
from tests.products.worlds import World
from tests.support.warehouses import run_sql

# `make prove` takes many more.
SEEDS = range(*map(int, os.environ.get("PROOF_SEEDS", "0:14").split(":")))
REFUSALS = {"ambiguous_path", "grain_conflict", "unknown_member", "time_required", "invalid_metric"}
FEATURES = {"plain rows", "own filter", "formula", "filter on a metric", "row rule", "several grains", "1:N", *TIMED}


@contextmanager
def served(url, world):
    """The result answers a request."""
    run_sql(url, world.script())
    with closing(Warehouse(url)) as warehouse:
        blueprint = content_of(warehouse.catalogue(), warehouse.engine, **world.definition()).blueprint()
        yield lambda request: run(blueprint, warehouse, plan(blueprint, Query(**request.body()), request.end_user))


def same(got, wanted):
    """A quotient may be cut short. Everything else must match exactly."""
    if isinstance(got, str) and isinstance(wanted, Fraction | int):
        return abs(Fraction(got) - wanted) <= max(1, abs(wanted)) / Fraction(10**11)
    return got == as_json(wanted) and type(got) is type(as_json(wanted))


def features(world, request):
    measures = replies.measures_of(request)
    reads, members = aggregates(measures), [*request.fields, *(member for member, *_ in request.filters)]
    found = {
        "plain rows": request.entity,
        "own filter": any(read.filters for read in reads),
        "formula": any(measure.name.startswith("formula") for measure in measures),
        "filter on a metric": request.having,
        "row rule": world.rules,
        "several grains": len({read.entity for read in reads}) > 1,
        "1:N": any(fans(*paths(world, read.entity, member)) for read in reads for member in members),
    }
    return [name for name in found if found[name]] + [*operators(measures) & {*TIMED}]


def outcomes(world, request, ask):
    if codes := replies.refusals(world, request):
        with pytest.raises(Refusal) as refused:
            ask(request)
        assert refused.value.code in codes
        return [refused.value.code]
    result, every = ask(request), replies.answer(world, request)
    wanted = every[: request.limit]
    assert (len(result.rows), result.truncated) == (len(wanted), every != wanted), (result.sql, result.rows, wanted)
    for got, row in zip(result.rows, wanted, strict=True):
        assert all(same(*cells) for cells in zip(got, row, strict=True)), (result.sql, result.rows, wanted)
    return ["compared", "with rows", *features(world, request)] if wanted else ["compared"]


@contextmanager
def naming(seed, request):
    try:
        yield
    except BaseException as failure:
        failure.add_note(f"seed {seed}, for {request.end_user}: {request.body()}")
        raise


def report(url, counts):
    print(f"\n{url.partition(':')[0]}: {', '.join(f'{name} {count:,}' for name, count in counts.most_common())}")


def test_every_request_is_answered_as_the_rows_say_or_is_rightly_refused(new_warehouse):
    url, counts = new_warehouse(""), Counter()
    for seed in SEEDS:
        with served(url, world := World(Random(seed))) as ask:
            for request in (questions.request(world) for _ in range(50)):
                with naming(seed, request):
                    counts.update(["requests", *outcomes(world, request, ask)])
    report(url, counts)
    assert counts.keys() >= {*REFUSALS, "end_user_required"}
    assert min(counts[feature] for feature in FEATURES) > len(SEEDS) / 2


def test_a_key_that_has_gained_a_duplicate_never_multiplies_a_number(new_warehouse):
    url, counts = new_warehouse(""), Counter()
    for seed in SEEDS[::3]:
        with served(url, world := World(Random(seed))) as ask:
            doubled = world.random.choice(list(world.keys))
            world.enforced.discard(doubled)
            world.rows[doubled] += world.rows[doubled][:3]
            run_sql(url, world.script())
            for request in (questions.request(world) for _ in range(25)):
                with naming(seed, request):
                    try:
                        if not replies.refusals(world, request):
                            counts.update(outcomes(world, request, ask)[:2])
                    except Refusal as refusal:
                        counts[refusal.code if f"without {doubled};" in refusal.message else refusal.message] += 1
    report(url, counts)
    assert counts.keys() == {"compared", "with rows", "duplicate_keys"}


def seen(world, end_user):
    """Each row that the rules do not hide, or that lies on such a row's way to a rule's value."""
    shown = [(name, row) for name in world.keys for row in world.rows[name] if visible(world, end_user, name, row)]
    walks = {name: Walk(world, end_user, name) for name in world.keys}
    steps = (step for name, row in shown for way in walks[name].ways for step in walks[name].reached(row, way))
    return {id(row) for step in steps for row in step}


def change_hidden_rows(world, end_user):
    """Changes, adds and deletes rows, and keeps each edit that leaves the end user the very same rows."""
    random, before, edits = world.random, seen(world, end_user), 0
    for name in random.choices(list(world.keys), k=60):
        rows, new = world.rows[name], world.row(name, random.randrange(14))
        others = [row for row in rows if any(row[key] != new[key] for key in world.keys[name])]
        if all(id(row) not in before for row in rows if row not in others):
            world.rows[name] = [*others, *[new] * (random.random() < 0.8)]
            if seen(world, end_user) != before:
                world.rows[name] = rows
            edits += world.rows[name] != rows
    return edits


def test_rows_that_are_hidden_from_an_end_user_change_no_reply_to_them(new_warehouse):
    url, counts = new_warehouse(""), Counter()
    for seed in SEEDS:
        if not (world := World(Random(seed))).rules:
            continue
        end_user = questions.end_user(world)
        drawn = (questions.request(world, end_user) for _ in range(20))
        requests = [request for request in drawn if not replies.refusals(world, request)]
        with served(url, world) as ask:
            before = [ask(request) for request in requests]
            counts["edits"] += change_hidden_rows(world, end_user)
            run_sql(url, world.script())
            for request, result in zip(requests, before, strict=True):
                with naming(seed, request):
                    after = ask(request)
                    assert (after.rows, after.truncated) == (result.rows, result.truncated), result.sql
                counts.update(["compared", *["with rows"] * bool(result.rows)])
    report(url, counts)
    assert min(counts["edits"], counts["with rows"]) >= len(SEEDS)


def shuffled(value, random):
    if isinstance(value, dict) and "expr" in value:
        return value
    if isinstance(value, dict):
        return {key: shuffled(value[key], random) for key in random.sample(list(value), len(value))}
    return [shuffled(each, random) for each in random.sample(value, len(value))] if isinstance(value, list) else value


def compiled(blueprint, request):
    try:
        planned = plan(blueprint, Query(**request.body()), request.end_user)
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
        for request in (questions.request(world) for _ in range(40)):
            assert compiled(one, request) == compiled(other, request)
