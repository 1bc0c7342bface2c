"""Draws small warehouses, and requests to put to them."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

ZONES = ["UTC", "America/Los_Angeles", "Asia/Kolkata", "Pacific/Auckland"]
GRAINS = ["day", "week", "month", "quarter", "year"]

# Each side of the end of a day, a week, a quarter and a year, a leap day, and both changes of the clocks.
MOMENTS = [
    datetime.fromisoformat(text)
    for text in (
        "2023-12-31 23:59:59.999999",
        "2024-01-01 00:00:00",
        "2024-01-01 07:59:59",
        "2024-02-29 18:30:00.250000",
        "2024-03-10 10:00:00",
        "2024-03-31 23:30:00",
        "2024-04-01 06:59:59",
        "2024-11-03 08:30:00",
    )
]
# By attribute: its SQL type and the values that it may hold.
COLUMNS = {
    "n": ("integer", [-3, 0, 1, 2, 7]),
    "price": ("numeric(8, 2)", [Decimal(text) for text in ("0.10", "0.29", "100.00", "100.10", "-4.35")]),
    "tag": ("text", ["a", "A", "ab", "", "5%_'"]),
    "flag": ("boolean", [True, False]),
    "day": ("date", sorted({moment.date() for moment in MOMENTS})),
    "at": ("timestamp", MOMENTS),
    "utc": ("timestamptz", [moment.replace(tzinfo=UTC) for moment in MOMENTS]),
}
EXPRESSIONS = {
    "rows": "count(*)",
    "total": "sum(price)",
    "net": "sum(price * n - price)",
    "mean": "avg(n)",
    "tags": "count(distinct tag)",
    "latest": "max(at)",
    "share": "sum(n) / count(tag)",
    "flagged": "count(*) filter (where flag) + 1",
}


@dataclass(frozen=True)
class Link:
    source: str
    target: str
    role: str
    columns: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Member:
    entity: str
    steps: tuple[str, ...]
    attribute: str
    grain: str | None

    def __str__(self):
        return f"{'@'.join((self.entity, *self.steps))}.{self.attribute}" + (f":{self.grain}" if self.grain else "")


@dataclass(frozen=True)
class Request:
    entity: str | None
    # Each as its entity and the name of its expression.
    metrics: list[tuple[str, str]]
    fields: list[Member]
    filters: list[tuple[Member, str, list]]
    # Each as a column's position, and whether it descends.
    order: list[tuple[int, bool]]
    limit: int

    def roots(self):
        return {self.entity} if self.entity else {entity for entity, _ in self.metrics}

    def body(self):
        fields = [field.attribute if self.entity else str(field) for field in self.fields]
        metrics = ["_".join(metric) for metric in self.metrics]
        names = fields + metrics
        return {
            **({"entity": self.entity, "attributes": fields} if self.entity else {"dimensions": fields}),
            "metrics": metrics,
            "filters": [{"attribute": str(m), "op": op, "value": list(map(as_json, of))} for m, op, of in self.filters],
            "order": ["-" * descends + names[index] for index, descends in self.order],
            "limit": self.limit,
        }


def as_json(value):
    return value.isoformat() if isinstance(value, date) else str(value) if isinstance(value, Decimal) else value


class World:
    """Links drawn freely make trees, chasms, bridges, roles, self joins and cycles."""

    def __init__(self, random):
        self.random = random
        self.time_zone, self.overlaps = random.choice(ZONES), random.random() < 0.7
        names = [f"e{index}" for index in range(random.randint(2, 5))]
        self.keys = {name: random.choice([["id"], ["id"], ["id", "part"]]) for name in names}
        ends = [random.sample([name, random.choice(names[:index])], 2) for index, name in enumerate(names) if index]
        ends += [random.choices(names, k=2) for _ in range(random.randint(0, 2))]
        self.links = [
            Link(source, target, f"r{index}", tuple((f"r{index}_{key}", key) for key in self.keys[target]))
            for index, (source, target) in enumerate(ends)
        ]
        self.rows = {name: [self._row(name, n) for n in range(random.choice([0, 3, 5, 6, 8, 8]))] for name in names}

    def _row(self, name, number):
        row = {"id": number // 2, "part": number % 2} if len(self.keys[name]) == 2 else {"id": number}
        row |= {column: self.random.choice([*values, None]) for column, (_, values) in COLUMNS.items()}
        for link in (link for link in self.links if link.source == name):
            # No row has the id 99.
            choices = {"id": [0, 0, 1, 1, 2, 3, 99, None], "part": [0, 0, 1, 1, None]}
            row |= {column: self.random.choice(choices[key]) for column, key in link.columns}
        return row

    def script(self):
        statements = []
        for name, key in self.keys.items():
            foreign = [column for link in self.links if link.source == name for column, _ in link.columns]
            types = dict.fromkeys(key + foreign, "integer") | {column: sql for column, (sql, _) in COLUMNS.items()}
            parts = [f'"{column}" {sql}' for column, sql in types.items()]
            parts += self.random.choice([[], [f"PRIMARY KEY ({', '.join(key)})"]])
            statements.append(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({', '.join(parts)})")
            tuples = (", ".join(_literal(row[column]) for column in types) for row in self.rows[name])
            statements += [f"INSERT INTO {name} VALUES ({values})" for values in tuples]
        return f"BEGIN; {'; '.join(statements)}; COMMIT"

    def definition(self):
        metrics = {
            f"{entity}_{name}": {"entity": entity, "expr": expr}
            for entity in self.keys
            for name, expr in EXPRESSIONS.items()
        }
        joins = [{"from": k.source, "to": k.target, "columns": dict(k.columns), "role": k.role} for k in self.links]
        return {
            "shown": {name: list(COLUMNS) for name in self.keys},
            "metrics": metrics,
            "facts": {"joins": joins},
            "time_zone": self.time_zone,
            "overlapping_groups": "allow" if self.overlaps else "refuse",
        }

    def request(self):
        random, names = self.random, list(self.keys)
        entity, metrics = None, []
        if random.random() < 0.15:
            entity = random.choice(names)
            fields = [Member(entity, (), name, None) for name in random.sample(list(COLUMNS), random.randint(1, 3))]
        else:
            every = [(name, expression) for name in names for expression in EXPRESSIONS]
            metrics = random.sample(every, random.choice([1, 1, 2, 3]))
            fields = list(dict.fromkeys(self._member() for _ in range(random.randint(0, 3))))
        filters = [self._filter() for _ in range(random.choice([0, 0, 1, 1, 2, 3]))]
        width = len(fields) + len(metrics)
        order = [(index, random.random() < 0.5) for index in random.sample(range(width), random.randint(0, width))]
        return Request(entity, metrics, fields, filters, order, random.choice([1, 3, 1000, 1000]))

    def _member(self):
        random = self.random
        names = [*self.keys, *(link.role for link in self.links), *(link.role for link in self.links)]
        steps = tuple(random.choices(names, k=random.choice([0, 0, 0, 0, 0, 1, 1, 2])))
        attribute = random.choice(list(COLUMNS))
        grain = random.choice([None, None, *GRAINS]) if attribute in ("day", "at", "utc") else None
        return Member(random.choice(list(self.keys)), steps, attribute, grain)

    def _filter(self):
        random, member = self.random, self._member()
        counts = {"eq": 1, "ne": 1, "in": 3, "not_in": 2, "is_null": 0, "not_null": 0}
        counts |= {} if member.attribute == "flag" else {"lt": 1, "lte": 1, "gt": 1, "gte": 1, "between": 2}
        counts |= {"contains": 1} if member.attribute == "tag" else {}
        op, values = random.choice(list(counts)), COLUMNS[member.attribute][1]
        if member.grain or (member.attribute in ("at", "utc") and random.random() < 0.5):
            values = COLUMNS["day"][1]
        elif member.attribute == "utc":
            values = random.choice([values, MOMENTS])
        return member, op, sorted(random.choices(values, k=counts[op]))


def _literal(value):
    if isinstance(value, str | date):
        return "'" + str(value).replace("'", "''") + "'"
    return "NULL" if value is None else str(value)
