"""The reply that a request is owed."""

from collections import defaultdict
from functools import cache

from tests.products.oracle.cells import PERIODS, holds
from tests.products.oracle.measures import EXPRESSIONS, OPERATORS, TIMED, aggregates, operators, sound, total
from tests.products.oracle.terms import Aggregate, Measure
from tests.products.oracle.walks import Walk, fans, paths, to_one


def measures_of(request):
    return [*request.metrics, *(measure for measure, *_ in request.having)]


def refusals(world, request):
    """The code of every refusal that would be right. With none, the request must be answered."""
    measures, codes = measures_of(request), set()
    for read in aggregates(measures) or [Aggregate(request.entity, "rows")]:
        tested = [member for member, *_ in (*request.filters, *read.filters)]
        for member in (*request.fields, *tested):
            found = paths(world, read.entity, member)
            if len(found) != 1:
                codes.add("ambiguous_path" if found else "unknown_member")
            if found and member in request.fields and fans(found[0]) and not world.overlaps:
                codes.add("grain_conflict")
        if any(len(paths(world, read.entity, member)) != 1 for member in world.rules.values()):
            codes.add("ambiguous_path")
    for read in aggregates(measure for measure in measures if operators([measure]) & {*TIMED}):
        codes |= _untimely(world, request, read.entity)
    if not all(map(sound, measures)):
        codes.add("invalid_metric")
    if any(request.end_user.get(key, "") == "" for key in world.rules):
        codes.add("end_user_required")
    return codes


def _finest(request):
    return min((field for field in request.fields if field.grain), key=lambda field: list(PERIODS).index(field.grain))


def _untimely(world, request, root):
    def time(field):
        return tuple(paths(world, root, field)), field.attribute

    times = {time(field) for field in request.fields if field.grain}
    if not times:
        return {"time_required"}
    finest, grains = _finest(request), [field.grain for field in request.fields if time(field) in times]
    faults = [
        ("time_required", len(times) > 1 or None in grains or len(set(grains)) < len(grains)),
        ("grain_conflict", not to_one(world, root, finest)),
        ("grain_conflict", finest.grain in ("day", "week") and "previous_year" in operators(measures_of(request))),
        (
            "grain_conflict",
            finest.grain == "week" and len(grains) > 1 and "previous" in operators(measures_of(request)),
        ),
    ]
    return {code for code, found in faults if found}


def answer(world, request):
    """Every row, in order."""
    if request.entity:
        walk = Walk(world, request.end_user, request.entity)
        rows = [list(group) for row in walk.rows() for group in walk.groups(row, request.fields, request.filters)]
    else:
        rows = _Table(world, request).rows()
    for index, descends in reversed([*request.order, *((index, False) for index in range(len(request.fields)))]):
        known = sorted((row for row in rows if row[index] is not None), key=lambda row: row[index], reverse=descends)
        rows = known + [row for row in rows if row[index] is None]
    return rows


def _unfiltered(read):
    """A metric's own filters decide its value in a group, and not which groups there are."""
    return Aggregate(read.entity, read.expression)


class _Table:
    def __init__(self, world, request):
        self.world, self.request, self.grouped = world, request, cache(self._grouped)
        measures = measures_of(request)
        self.groups = {group for read in aggregates(measures) for group in self.grouped(_unfiltered(read), None)}
        if operators(measures) & {*TIMED}:
            self.time = _finest(request)
            self.place = request.fields.index(self.time)
            periods = {group[self.place] for group in self.groups} - {None}
            reads = [(_unfiltered(read), move) for measure in measures for read, move in self._reads(measure)]
            later = {group for read in reads for group in self.grouped(*read)}
            self.groups |= {each for each in later if periods and each[self.place] and each[self.place] <= max(periods)}

    def rows(self):
        return [
            [*group, *(self._value(metric, group) for metric in self.request.metrics)]
            for group in self.groups
            if all(holds(None, self._value(measure, group), *test) for measure, *test in self.request.having)
        ]

    def _grouped(self, read, move):
        time = move and (*paths(self.world, read.entity, self.time), self.time.attribute)
        walk, groups = Walk(self.world, self.request.end_user, read.entity, time, move), defaultdict(list)
        for row in walk.rows(read.filters):
            for group in walk.groups(row, self.request.fields, self.request.filters):
                groups[group].append(row)
        return groups

    def _further(self, move, function):
        months, days = PERIODS[self.time.grain if function == "previous" else "year"]
        return (move[0] + months, move[1] + days) if move else (months, days)

    def _reads(self, term, move=None):
        match term:
            case Aggregate():
                return [(term, move)]
            case Measure(meaning=inner):
                return self._reads(inner, move)
            case ("previous" | "previous_year" as function, inner):
                return self._reads(inner, self._further(move, function))
            case (_, *operands):
                return [read for operand in operands for read in self._reads(operand, move)]
        return []

    def _value(self, term, group, move=None):
        match term:
            case Aggregate():
                return EXPRESSIONS[term.expression][1](self.grouped(term, move).get(group, []))
            case Measure() if operators([term]) & {*TIMED} and group[self.place] is None:
                return None
            case Measure(meaning=inner):
                return self._value(inner, group, move)
            case ("running_total", inner):
                return total(self._value(inner, other, move) for other in self.groups if self._leads_to(other, group))
            case ("previous" | "previous_year" as function, inner):
                return self._value(inner, group, self._further(move, function))
            case ("coalesce", inner, otherwise):
                return otherwise if (value := self._value(inner, group, move)) is None else value
            case (sign, *operands):
                values = [self._value(operand, group, move) for operand in operands]
                return None if None in values else OPERATORS[sign](*values)
        return term

    def _leads_to(self, other, group):
        """A coarser grain of the time is another dimension: beside its year, a month's is the year to date."""
        return all(
            one is not None and one <= last if place == self.place else one == last
            for place, (one, last) in enumerate(zip(other, group, strict=True))
        )
