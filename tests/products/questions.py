"""Draws requests to put to a world's product."""

from dataclasses import replace
from decimal import Decimal

from tests.products.oracle.cells import PERIODS
from tests.products.oracle.measures import TIMED, VARIANTS, adds_up, aggregates, operators
from tests.products.oracle.terms import Measure, Member, Request
from tests.products.oracle.walks import to_one
from tests.products.worlds import TIMES, TYPES

GRAINS = [*PERIODS, "month", "month", "quarter"]


def end_user(world):
    def value(values):
        return world.random.choice([world.random.choice(values), *3 * [world.random.choices(values, k=6)]])

    return {key: value(world.values[member.attribute]) for key, member in world.rules.items()}


def request(world, user=None):
    random, entity, metrics, having = world.random, None, [], []
    if random.random() < 0.12:
        roots = [entity := random.choice(list(world.keys))]
        fields = [Member(entity, (), name) for name in random.sample(list(TYPES), random.randint(1, 3))]
        filters = []
    else:
        variants = random.choice([0, 0.7])
        metrics = list(dict.fromkeys(_measure(world, variants) for _ in range(random.choice([1, 1, 2, 3]))))
        tested = random.choices([*metrics, _measure(world, variants)], k=random.choice([0, 0, 0, 0, 1, 1, 2]))
        having = [(measure, *world.test(_bounds(world, measure))) for measure in tested]
        roots = [read.entity for read in aggregates(metrics + tested)]
        fields, filters = _times(world, metrics + tested) if operators(metrics + tested) & {*TIMED} else ([], [])
        grains = [None] if fields and random.random() < 0.9 else [None, None, *PERIODS]
        fields += [world.member(roots, grains=grains) for _ in range(random.randint(0, 1 if fields else 3))]
        fields = list(dict.fromkeys(random.sample(fields, len(fields))))
    more = random.choice([0, 0, 0, 1] if filters else [0, 0, 0, 0, 1, 1, 1, 2, 3])
    filters += [world.filter(world.member(roots)) for _ in range(more)]
    width = len(fields) + len(metrics)
    order = [(index, random.random() < 0.5) for index in random.sample(range(width), random.randint(0, width))]
    user = user or (end_user(world) if random.random() < 0.97 else {})
    return Request(entity, metrics, fields, filters, having, order, random.choice([1, 3, 1000, 1000, 1000]), user)


def _is_a_time(measure):
    return aggregates([measure])[0].expression == "latest"


def _measure(world, variants):
    random = world.random
    metric = random.choice(world.metrics)
    if random.random() >= variants or _is_a_time(metric):
        return metric
    variant = random.choice([*VARIANTS, *["running_total"] * 6 * adds_up(metric)])
    return Measure(f"{metric}:{variant}", VARIANTS[variant](metric))


def _bounds(world, measure):
    if _is_a_time(measure):
        return world.values[world.random.choice(["day", "at"])]
    fractional = "/" in operators([measure]) or {"total", "mean"} & {each.expression for each in aggregates([measure])}
    return [-1, 0, 1, 2, 3, 7, *[Decimal("0.5"), Decimal("100.10")] * bool(fractional)]


def _times(world, measures):
    """A time at one or more grains, and filters on that same time."""
    random, roots = world.random, [read.entity for read in aggregates(measures)]
    by_year = "previous_year" in operators(measures) and random.random() < 0.9
    time = world.member(roots, TIMES, GRAINS[2 * by_year :], to_one)
    grains = random.choices([None, *GRAINS], k=random.choice([0, 0, 0, 1]))
    tested = random.choices([None, None, None, *PERIODS], k=random.choice([0, 0, 1, 1, 2]))
    filters = [world.filter(replace(time, grain=grain)) for grain in tested]
    return [time, *(replace(time, grain=grain) for grain in grains)], filters
