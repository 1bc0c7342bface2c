"""The parts of a product and of a request, as the oracle reads them and as Assay is told them."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal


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
    grain: str | None = None

    def __str__(self):
        return f"{'@'.join((self.entity, *self.steps))}.{self.attribute}" + (f":{self.grain}" if self.grain else "")


@dataclass(frozen=True)
class Aggregate:
    entity: str
    expression: str
    # Each as a member, an op and its operands.
    filters: tuple = ()


@dataclass(frozen=True)
class Measure:
    name: str
    # An aggregate, a number, another measure, or a tuple of an operator and such operands.
    meaning: object

    def __str__(self):
        return self.name


@dataclass(frozen=True)
class Request:
    entity: str | None
    metrics: list[Measure]
    fields: list[Member]
    filters: list[tuple[Member, str, tuple]]
    having: list[tuple[Measure, str, tuple]]
    # Each as a column's position, and whether it descends.
    order: list[tuple[int, bool]]
    limit: int
    end_user: dict

    def body(self):
        fields = [field.attribute if self.entity else str(field) for field in self.fields]
        names = fields + [metric.name for metric in self.metrics]
        return {
            **({"entity": self.entity, "attributes": fields} if self.entity else {"dimensions": fields}),
            "metrics": names[len(fields) :],
            "filters": as_filters(self.filters + self.having),
            "order": ["-" * descends + names[index] for index, descends in self.order],
            "limit": self.limit,
        }


def as_filters(filters):
    return [{"attribute": str(subject), "op": op, "value": as_json(list(of))} for subject, op, of in filters]


def as_json(value):
    if isinstance(value, list):
        return [as_json(each) for each in value]
    return value.isoformat() if isinstance(value, date) else str(value) if isinstance(value, Decimal) else value
