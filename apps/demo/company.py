"""Generates a coffee and tea wholesaler: the same rows every time, with the gaps that real data has."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

SCHEMA = Path(__file__).with_name("company.sql")

REGIONS = ["Northeast", "Midwest", "Mountain", "Pacific", "Southern"]
TAGS = ["organic", "fair trade", "seasonal", "bestseller"]
SUPPLIERS = [
    ("Altura Growers", "Colombia"),
    ("Rift Union", "Kenya"),
    ("Misty Terrace", "India"),
    ("Officina Nova", "Italy"),
]
# By category: its supplier, and its items with their prices in cents. The last items have no category yet.
CATALOGUE: dict[str | None, tuple[int, dict[str, int]]] = {
    "Coffee": (1, {"House Blend": 1850, "Espresso Roast": 2100, "Huila Reserve": 2875, "Decaf Roast": 1990}),
    "Cold brew": (2, {"Cold Brew Keg": 6400, "Cold Brew Concentrate": 2450}),
    "Tea": (3, {"Assam Breakfast": 1275, "Earl Grey": 1340, "Masala Chai": 1520, "Green Leaf": 1180}),
    "Equipment": (4, {"Burr Grinder": 18900, "Milk Jug": 1425, "Tamper": 2250}),
    "Supplies": (4, {"Paper Cups": 895, "Filter Papers": 560, "Descaler": 1130}),
    None: (2, {"Tasting Box": 3200}),
}
_PLACES = ["Harbor", "Juniper", "Foundry", "Lantern", "Meadow", "Copper", "Orchard", "Summit", "Willow", "Granite"]
_TRADES = {
    "Cafe": "cafe",
    "Roastery": "cafe",
    "Bakery": "cafe",
    "Kitchen": "restaurant",
    "Inn": "hotel",
    "Labs": "office",
}
_GIVEN = ["Amara", "Bruno", "Chloe", "Dev", "Elif", "Femi", "Greta", "Hugo", "Ines", "Jun", "Kira", "Luca"]
_FAMILY = ["Abara", "Berg", "Costa", "Dunn", "Eze", "Fox", "Gill", "Haas", "Ito", "Joshi", "Kerr", "Lund", "Moss"]

Row = tuple[Any, ...]


def rows(orders: int = 2400) -> dict[str, list[Row]]:
    """By table, in an order that satisfies the foreign keys."""
    random = Random(2025)
    people = iter(random.sample([f"{given} {family}" for given, family in product(_GIVEN, _FAMILY)], 70))
    items = list(_items())
    customers = list(_customers(random, people))
    placed = list(_orders(random, orders, len(customers)))
    return {
        "region": list(enumerate(REGIONS, 1)),
        "employee": list(_employees(people)),
        "customer": customers,
        "supplier": [(number, *supplier) for number, supplier in enumerate(SUPPLIERS, 1)],
        "category": list(enumerate(filter(None, CATALOGUE), 1)),
        "item": items,
        "tag": list(enumerate(TAGS, 1)),
        "item_tag": [(item[0], tag) for item in items for tag in random.sample(range(1, 5), random.randrange(3))],
        "order": placed,
        "order_line": [line for order in placed for line in _lines(random, order[0], items)],
    }


def build(file: Path) -> None:
    draft = file.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as link, link:
        link.executescript(f"BEGIN; {SCHEMA.read_text()}")
        for table, values in rows().items():
            link.executemany(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(values[0]))})', values)
    draft.replace(file)


def _money(cents: int) -> str:
    return str(Decimal(cents).scaleb(-2))


def _email(person: str, domain: str) -> str:
    return f"{person.lower().replace(' ', '.')}@{domain}"


def _items() -> Iterator[Row]:
    listed = [
        (name, _money(cents), number if category else None, supplier)
        for number, (category, (supplier, items)) in enumerate(CATALOGUE.items(), 1)
        for name, cents in items.items()
    ]
    return ((number, *item) for number, item in enumerate(listed, 1))


def _employees(people: Iterator[str]) -> Iterator[Row]:
    posts = [("Managing director", None), ("Head of sales", 1), *[("Account manager", 2)] * 4]
    for number, ((title, manager), name) in enumerate(zip(posts, people, strict=False), 1):
        yield number, name, title, _email(name, "example.com"), manager


def _customers(random: Random, people: Iterator[str]) -> Iterator[Row]:
    businesses = random.sample(list(product(_PLACES, _TRADES)), 60)
    for number, ((place, trade), contact) in enumerate(zip(businesses, people, strict=False), 1):
        region = None if number % 20 == 0 else random.choices(range(1, 6), [6, 3, 2, 5, 3])[0]
        phone = None if number % 7 == 0 else f"+1 202 555 {100 + number:04}"
        manager = random.choice([3, 4, 5, 6, None])
        yield (
            number,
            f"{place} {trade}",
            _TRADES[trade],
            contact,
            _email(contact, "example.org"),
            phone,
            region,
            manager,
        )


def _orders(random: Random, count: int, customers: int) -> Iterator[Row]:
    # Business grows through the year, and a few customers order far more often than the rest.
    days = sorted(int(365 * random.random() ** 0.85) for _ in range(count))
    loyalty = [1 / (rank + 4) for rank in range(customers)]
    for number, day in enumerate(days, 1):
        moment = datetime.combine(date(2025, 1, 1) + timedelta(day), time(random.randint(7, 18), random.randrange(60)))
        channel = random.choices(["web", "phone", "counter"], [14, 5, 1])[0]
        # A sale over the counter has no customer.
        customer = None if channel == "counter" else random.choices(range(1, customers + 1), loyalty)[0]
        yield number, customer, str(moment), channel, _money(random.choice([0, 650, 1195, 1850]) if customer else 0)


def _lines(random: Random, order: int, items: list[Row]) -> Iterator[Row]:
    for line, (item, _, price, *_) in enumerate(random.sample(items, random.randint(1, 4)), 1):
        cents = int(Decimal(price) * random.choice([100, 100, 100, 95, 90]))
        yield order, line, item, 1 if cents > 10_000 else random.randint(1, 12), _money(cents)
