"""The requests that are measured. They are the same in every run."""

from collections.abc import Iterator
from random import Random

from benchmarks.stopwatch import Request

# SchemaBrain refuses to group by region.name, which it takes for personal data.
READ: Request = {
    "metrics": ["shipping"],
    "dimensions": ["customer.segment"],
    "filters": [{"attribute": "order.channel", "op": "eq", "value": "web"}],
}

# Metrics, with the attributes that every peer can reach from all of them: MetricFlow follows at most two joins.
_FAMILIES = [
    (["revenue", "units"], ["order.channel", "customer.segment", "customer.name", "item.name", "category.name"]),
    (["orders", "shipping", "buyers"], ["order.channel", "customer.segment", "customer.name", "region.name"]),
]
_GRAINS = ["day", "week", "month", "quarter", "year"]
_VALUES = {
    "order.channel": ["web", "phone", "counter"],
    "customer.segment": ["cafe", "restaurant", "hotel", "office"],
    "item.name": ["House Blend", "Earl Grey", "Tamper"],
    "category.name": ["Coffee", "Tea", "Equipment"],
    "region.name": ["Northeast", "Midwest", "Pacific"],
}


def distinct_requests() -> Iterator[Request]:
    """No two differ only in a filter's value or in the order of their parts, so no cache of statements helps."""
    random, seen = Random(1), set()
    while True:
        request = _request(random)
        tests = [(each["attribute"], each["op"]) for each in request["filters"]]
        if (shape := frozenset([*request["metrics"], *request["dimensions"], *tests])) not in seen:
            seen.add(shape)
            yield request


def _request(random: Random) -> Request:
    metrics, attributes = random.choice(_FAMILIES)
    time = f"order.placed_at:{random.choice(_GRAINS)}"
    filterable = ["order.placed_at", *(each for each in attributes if each in _VALUES)]
    return {
        "metrics": random.sample(metrics, random.randint(1, 2)),
        "dimensions": random.sample([*attributes, time], random.randint(1, 3)),
        "filters": [_filter(random, each) for each in random.sample(filterable, random.randint(0, 2))],
        "limit": 10_000,
    }


def _filter(random: Random, attribute: str) -> dict[str, object]:
    if attribute == "order.placed_at":
        return {"attribute": attribute, "op": random.choice(["gte", "lt"]), "value": f"2025-0{random.randint(2, 9)}-01"}
    op, values = random.choice(["eq", "in"]), random.sample(_VALUES[attribute], 2)
    return {"attribute": attribute, "op": op, "value": values if op == "in" else values[0]}
