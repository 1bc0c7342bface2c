"""Draws small warehouses, and a product over each."""

from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from tests.products.oracle.cells import PERIODS
from tests.products.oracle.measures import EXPRESSIONS, OPERATORS, SUMS, TIMED, aggregates, sound
from tests.products.oracle.terms import Aggregate, Link, Measure, Member, as_filters
from tests.products.oracle.walks import paths, to_one

ZONES = ["UTC", "America/Los_Angeles", "Asia/Kolkata", "Pacific/Auckland"]
TIMES = ("day", "at", "utc")
# Within each list, some are a day, a week, a month, a quarter or a year apart. They lie on each side of the end of
# each period, on days that a shorter month lacks, and where the clocks change.
SEASONS = [
    "2022-12-31T12:00 2023-01-01T00:00 2023-12-25T09:00 2023-12-31T23:59:59.999999 2024-01-01T00:00 "
    "2024-01-01T07:59:59 2024-01-02T07:59:59 2024-02-01T00:00",
    "2023-02-28T18:30 2023-11-30T18:30 2024-01-30T20:00 2024-01-31T18:30:00.250000 2024-02-28T18:30 "
    "2024-02-29T18:30:00.250000 2024-03-29T18:30 2024-03-31T12:00 2025-02-28T18:30",
    "2023-03-31T23:30 2024-02-10T10:30 2024-03-03T10:30 2024-03-09T10:30 2024-03-10T10:00 2024-03-11T07:30 "
    "2024-03-31T23:30 2024-04-01T06:59:59 2024-04-30T23:30",
    "2023-11-03T08:30 2024-08-03T08:30 2024-10-03T08:30 2024-10-27T08:30 2024-11-02T08:30 2024-11-03T08:30 "
    "2024-11-03T09:30 2024-11-04T07:30",
]
TYPES = {
    "n": "integer",
    "price": "numeric(8, 2)",
    "tag": "text",
    "flag": "boolean",
    "day": "date",
    "at": "timestamp",
    "utc": "timestamptz",
}


class World:
    """Links drawn freely make trees, chasms, bridges, roles, self joins and cycles."""

    def __init__(self, random):
        self.random = random
        self.zone, self.overlaps = ZoneInfo(random.choice(ZONES)), random.random() < 0.7
        moments = [datetime.fromisoformat(text) for text in random.choice(SEASONS).split()]
        self.values = {
            "n": [-3, 0, 1, 2, 7],
            "price": [Decimal(text) for text in ("0.10", "0.29", "100.00", "100.10", "-4.35")],
            "tag": ["a", "A", "ab", "", "5%_'"],
            "flag": [True, False],
            "day": sorted({moment.date() for moment in moments}),
            "at": moments,
            "utc": [moment.replace(tzinfo=UTC) for moment in moments],
        }
        names = [f"e{index}" for index in range(random.randint(2, 5))]
        self.keys = {name: random.choice([["id"], ["id"], ["id", "part"]]) for name in names}
        self.enforced = {name for name in names if random.random() < 0.5}
        ends = [random.sample([name, random.choice(names[:index])], 2) for index, name in enumerate(names) if index]
        ends += [random.choices(names, k=2) for _ in range(random.randint(0, 2))]
        self.links = tuple(
            Link(source, target, f"r{index}", tuple((f"r{index}_{key}", key) for key in self.keys[target]))
            for index, (source, target) in enumerate(ends)
        )
        self.rows = {
            name: [self.row(name, n) for n in range(random.choice([0, 3, 6, 8, 8, 10, 10, 12, 12, 12]))]
            for name in names
        }
        self.rules = self._rules(random.choice([0, 0, 0, 1, 1, 2]))
        self.metrics = self._metrics()

    def row(self, name, number):
        row = {"id": number // 2, "part": number % 2} if len(self.keys[name]) == 2 else {"id": number}
        row |= {column: self.random.choice([*values, None]) for column, values in self.values.items()}
        for link in (link for link in self.links if link.source == name):
            # No row has the id 99.
            choices = {"id": [0, 0, 1, 1, 2, 2, 3, 4, 99, None], "part": [0, 0, 0, 1, 1, 1, None]}
            row |= {column: self.random.choice(choices[key]) for column, key in link.columns}
        return row

    def _roots(self, rules):
        """The entities whose metrics could be signed under those rules."""
        return [name for name in self.keys if all(len(to_one(self, name, member)) == 1 for member in rules.values())]

    def _rules(self, count):
        while True:
            rules = {f"k{index}": self.member([], ["n", "tag", "flag"]) for index in range(count)}
            if self._roots(rules) and all(paths(self, name, each) for name in self.keys for each in rules.values()):
                return rules

    def _metrics(self):
        random, roots = self.random, self._roots(self.rules)
        metrics = [Measure(f"{root}_{name}", Aggregate(root, name)) for root in roots for name in EXPRESSIONS]
        for index, root in enumerate(random.choices(roots, k=3 * len(roots))):
            filters = tuple(self.filter(self.member([root])) for _ in range(random.choice([1, 1, 2])))
            metrics.append(Measure(f"some{index}", Aggregate(root, random.choice([*EXPRESSIONS, *SUMS]), filters)))
        numbers = [metric for metric in metrics if metric.meaning.expression != "latest"]
        formulas = []
        while len(formulas) < 4 * len(roots):
            entity = random.choice([None, *roots])
            near = [each for each in numbers + formulas[:3] if entity in (None, aggregates([each])[0].entity)]
            if sound(term := self._term(near, 2)):
                formulas.append(Measure(f"formula{len(formulas)}", term))
        return metrics + formulas

    def _term(self, metrics, depth):
        random = self.random
        if depth < 2 and random.random() < (0.6 if depth else 1):
            return random.choice(metrics)
        sign, operand = random.choice([*OPERATORS, *"+-/", "coalesce", *TIMED]), self._term(metrics, depth - 1)
        if sign == "coalesce":
            return sign, operand, 0
        if sign.isidentifier():
            return sign, operand
        return sign, operand, self._term(metrics, depth - 1) if random.random() < 0.8 else random.choice([0, 2, 100])

    def member(self, roots, attributes=tuple(TYPES), grains=(None, None, *PERIODS), route=paths):
        """Most often one that each of the roots reaches in just one way."""
        random, names = self.random, [*self.keys, *2 * [link.role for link in self.links]]
        for _ in range(random.choice([1, *7 * [10]])):
            steps = tuple(random.choices(names, k=random.choice([0, 0, 0, 0, 0, 1, 1, 2])))
            attribute = random.choice(attributes)
            grain = random.choice(grains) if attribute in TIMES else None
            member = Member(random.choice(list(self.keys)), steps, attribute, grain)
            if all(len(route(self, root, member)) == 1 for root in roots):
                break
        return member

    def filter(self, member):
        random, values = self.random, self.values[member.attribute]
        if member.grain or (member.attribute in ("at", "utc") and random.random() < 0.5):
            values = [*self.values["day"], *(day.replace(day=1) for day in self.values["day"])]
        elif member.attribute == "utc":
            values = random.choice([values, self.values["at"]])
        return member, *self.test(values)

    def test(self, values):
        counts = {"eq": 1, "ne": 1, "in": 3, "not_in": 2, "is_null": 0, "not_null": 0}
        counts |= {} if isinstance(values[0], bool) else {"lt": 1, "lte": 1, "gt": 1, "gte": 1, "between": 2}
        counts |= {"contains": 1} if isinstance(values[0], str) else {}
        op = self.random.choice(list(counts))
        return op, tuple(sorted(self.random.choices(values, k=counts[op])))

    def script(self):
        statements = []
        for name, key in self.keys.items():
            foreign = [column for link in self.links if link.source == name for column, _ in link.columns]
            types = dict.fromkeys(key + foreign, "integer") | TYPES
            parts = [f'"{column}" {sql}' for column, sql in types.items()]
            parts += [f"PRIMARY KEY ({', '.join(key)})"] * (name in self.enforced)
            statements.append(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({', '.join(parts)})")
            tuples = (", ".join(_literal(row[column]) for column in types) for row in self.rows[name])
            statements += [f"INSERT INTO {name} VALUES ({values})" for values in tuples]
        return f"BEGIN; {'; '.join(statements)}; COMMIT"

    def definition(self):
        joins = [{"from": k.source, "to": k.target, "columns": dict(k.columns), "role": k.role} for k in self.links]
        return {
            "shown": {name: list(TYPES) for name in self.keys},
            "metrics": {metric.name: _stated(metric.meaning) for metric in self.metrics},
            "facts": {"joins": joins},
            "time_zone": self.zone.key,
            "overlapping_groups": "allow" if self.overlaps else "refuse",
            "row_rules": [{"attribute": str(each), "equals": f"end_user.{key}"} for key, each in self.rules.items()],
        }


def _stated(meaning):
    if not isinstance(meaning, Aggregate):
        return {"expr": _written(meaning)}
    expr, _ = EXPRESSIONS[meaning.expression]
    return {"entity": meaning.entity, "expr": expr, "filters": as_filters(meaning.filters)}


def _written(term):
    match term:
        case (function, *operands) if function.isidentifier():
            return f"{function}({', '.join(map(_written, operands))})"
        case (sign, left, right):
            return f"({_written(left)} {sign} {_written(right)})"
    return str(term)


def _literal(value):
    if isinstance(value, str | date):
        return "'" + str(value).replace("'", "''") + "'"
    return "NULL" if value is None else str(value)
