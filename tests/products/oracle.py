"""Answers a request row by row, in plain Python. It shares no code with the compiler."""

import operator
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import product
from zoneinfo import ZoneInfo

COMPARISONS = {"eq": operator.eq, "lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}


def refusals(world, request):
    """The code of every refusal that would be right. With none, the request must be answered."""
    members = [*request.fields, *(member for member, *_ in request.filters)]
    codes = set()
    for root, member in product(request.roots(), members):
        paths = _paths(world, root, member)
        if len(paths) != 1:
            codes.add("ambiguous_path" if paths else "unknown_member")
        if paths and member in request.fields and _fans(paths[0]) and not world.overlaps:
            codes.add("grain_conflict")
    return codes


def answer(world, request):
    """The rows, and whether there are more."""
    groups = defaultdict(lambda: defaultdict(list))
    for root in request.roots():
        fields = [(*_paths(world, root, member), position, member) for position, member in enumerate(request.fields)]
        filters = [(*_paths(world, root, member), member, *test) for member, *test in request.filters]
        for row in world.rows[root]:
            for group in _groups(world, row, fields, filters):
                groups[tuple(value for _, value in sorted(group))][root].append(row)
    if request.entity:
        rows = [list(key) for key, members in groups.items() for _ in members[request.entity]]
    else:
        rows = [[*key, *(MEASURES[name](of[root]) for root, name in request.metrics)] for key, of in groups.items()]
    for index, descends in reversed([*request.order, *((index, False) for index in range(len(request.fields)))]):
        known = sorted((row for row in rows if row[index] is not None), key=lambda row: row[index], reverse=descends)
        rows = known + [row for row in rows if row[index] is None]
    return rows[: request.limit], len(rows) > request.limit


def _known(rows, name):
    return [row[name] for row in rows if row[name] is not None]


def _sum(values):
    return sum(values) if values else None


def _ratio(dividend, divisor):
    return Decimal(dividend) / divisor if dividend is not None and divisor else None


MEASURES = {
    "rows": len,
    "total": lambda rows: _sum(_known(rows, "price")),
    "net": lambda rows: _sum([row["price"] * (row["n"] - 1) for row in rows if None not in (row["price"], row["n"])]),
    "mean": lambda rows: _ratio(_sum(_known(rows, "n")), len(_known(rows, "n"))),
    "tags": lambda rows: len(set(_known(rows, "tag"))),
    "latest": lambda rows: max(_known(rows, "at"), default=None),
    "share": lambda rows: _ratio(_sum(_known(rows, "n")), len(_known(rows, "tag"))),
    "flagged": lambda rows: sum(_known(rows, "flag")) + 1,
}


def _fans(path):
    return sum(not forward for _, forward in path)


def _paths(world, root, member):
    """Tries every walk. A hop is a link, and whether it is taken from the many to the one."""

    def walks(path, seen, unmet):
        if seen[-1] == member.entity and not unmet:
            yield path
            return
        for link, forward in product(world.links, (True, False)):
            start, end = (link.source, link.target) if forward else (link.target, link.source)
            if start == seen[-1] and (end not in seen or link.role in unmet):
                yield from walks((*path, (link, forward)), [*seen, end], unmet - Counter([link.role, end]))

    def rank(path):
        return _fans(path), len(path) if member.steps else 0

    every = list(walks((), [root], Counter(member.steps) - Counter([root])))
    best = min(map(rank, every), default=None)
    return [path for path in every if rank(path) == best]


def _groups(world, row, fields, filters):
    """Each group that the row falls in, as (position, value) pairs. A row of None is one that a join did not find."""
    if not all(_holds(world, _value(world, row, member), op, of) for path, member, op, of in filters if not path):
        return set()
    parts = [{tuple((position, _value(world, row, member)) for path, position, member in fields if not path)}]
    for hop in {path[0] for path, *_ in fields + filters if path}:
        beyond = [[(path[1:], *rest) for path, *rest in each if path[:1] == (hop,)] for each in (fields, filters)]
        far = _far_rows(world, row, *hop)
        # Only a filter across a 1:N needs a row to be there.
        if not far and (hop[1] or not beyond[1]):
            far = [None]
        parts.append({group for each in far for group in _groups(world, each, *beyond)})
    return {sum(choice, ()) for choice in product(*parts)}


def _far_rows(world, row, link, forward):
    def joined(many, one):
        return all(many[column] == one[key] for column, key in link.columns)

    others = world.rows[link.target if forward else link.source] if row else []
    return [other for other in others if (joined(row, other) if forward else joined(other, row))]


def _day(world, value):
    if not isinstance(value, datetime):
        return value
    return (value.astimezone(ZoneInfo(world.time_zone)) if value.tzinfo else value).date()


def _value(world, row, member):
    value = row and row[member.attribute]
    if value is None or not member.grain:
        return value
    day = _day(world, value)
    return {
        "day": day,
        "week": day - timedelta(days=day.isoweekday() - 1),
        "month": date(day.year, day.month, 1),
        "quarter": date(day.year, max(month for month in (1, 4, 7, 10) if month <= day.month), 1),
        "year": date(day.year, 1, 1),
    }[member.grain]


def _holds(world, value, op, operands):
    def compares(op, operand):
        if type(operand) is date:
            return COMPARISONS[op](_day(world, value), operand)
        if isinstance(operand, datetime) and value.tzinfo and not operand.tzinfo:
            return COMPARISONS[op](value, operand.replace(tzinfo=ZoneInfo(world.time_zone)))
        return COMPARISONS[op](value, operand)

    if value is None or op in ("is_null", "not_null"):
        return op in ("is_null", "ne", "not_in") if value is None else op == "not_null"
    if op in ("in", "ne", "not_in"):
        return any(compares("eq", each) for each in operands) == (op == "in")
    if op == "between":
        return compares("gte", operands[0]) and compares("lte", operands[1])
    return operands[0] in value if op == "contains" else compares(op, operands[0])
