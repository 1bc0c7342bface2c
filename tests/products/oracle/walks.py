"""From one row to those that it joins, as one end user sees them."""

from collections import Counter
from functools import lru_cache
from itertools import product

from tests.products.oracle.cells import at_grain, holds, moved


def fans(path):
    return sum(not forward for _, forward in path)


def paths(world, root, member):
    return _paths(world.links, root, member.entity, member.steps)


def to_one(world, root, member):
    return [path for path in paths(world, root, member) if not fans(path)]


@lru_cache(maxsize=1000)
def _paths(links, root, goal, steps):
    """Tries every walk. A hop is a link, and whether it is taken from the many to the one."""

    def walks(path, seen, unmet):
        if seen[-1] == goal and not unmet:
            yield path
            return
        for link, forward in product(links, (True, False)):
            start, end = (link.source, link.target) if forward else (link.target, link.source)
            if start == seen[-1] and (end not in seen or link.role in unmet):
                yield from walks((*path, (link, forward)), [*seen, end], unmet - Counter([link.role, end]))

    def rank(path):
        return fans(path), len(path) if steps else 0

    every = list(walks((), [root], Counter(steps) - Counter([root])))
    best = min(map(rank, every), default=None)
    return [path for path in every if rank(path) == best]


def joined(world, row, link, forward):
    """Whatever the rules say."""

    def match(many, one):
        return all(many[column] == one[key] for column, key in link.columns)

    others = world.rows[link.target if forward else link.source] if row else []
    return [other for other in others if (match(row, other) if forward else match(other, row))]


def along(world, row, path):
    """The rows on a to-one path, from the first. None is a row that a join did not find."""
    rows = [row]
    for hop in path:
        rows.append(next(iter(joined(world, rows[-1], *hop)), None))
    return rows


def allowed(end_user, key):
    return end_user[key] if isinstance(end_user[key], list) else [end_user[key]]


def visible(world, end_user, entity, row):
    """A rule does not bear on an entity with no to-one path to it."""
    return all(
        (along(world, row, path)[-1] or {}).get(member.attribute) in allowed(end_user, key)
        for key, member in world.rules.items()
        for path in to_one(world, entity, member)
    )


class Walk:
    """The rows of one entity. `time` is the path and attribute to be moved on by `move`."""

    def __init__(self, world, end_user, root, time=None, move=None):
        self.world, self.end_user, self.root, self.time, self.move = world, end_user, root, time, move
        self.ways = [path for member in world.rules.values() for path in paths(world, root, member)]

    def rows(self, own_filters=()):
        unmoved = Walk(self.world, self.end_user, self.root)
        return [row for row in self.world.rows[self.root] if self._passes(row) and unmoved.groups(row, [], own_filters)]

    def _passes(self, row):
        return all(
            any(end[member.attribute] in allowed(self.end_user, key) for end in self.reached(row, way)[-1])
            for (key, member), way in zip(self.world.rules.items(), self.ways, strict=True)
        )

    def reached(self, row, way):
        """The rows at each step of a rule's way. Across a 1:N, only a row that the end user may see can vouch."""
        steps = [[row]]
        for link, forward in way:
            far = [each for near in steps[-1] for each in joined(self.world, near, link, forward)]
            steps.append([each for each in far if forward or visible(self.world, self.end_user, link.source, each)])
        return steps

    def groups(self, row, fields, filters):
        """Each group that the row falls in."""
        placed = [(*paths(self.world, self.root, member), member, place) for place, member in enumerate(fields)]
        tests = [(*paths(self.world, self.root, member), member, *test) for member, *test in filters]
        return {tuple(value for _, value in sorted(group)) for group in self._groups(row, (), placed, tests)}

    def _groups(self, row, at, fields, filters):
        here = [(self._value(row, at, member), op, of) for path, member, op, of in filters if path == at]
        if not all(holds(self.world.zone, *test) for test in here):
            return set()
        parts = [{tuple((place, self._value(row, at, member)) for path, member, place in fields if path == at)}]
        for onward in {path[: len(at) + 1] for path, *_ in fields + filters if path != at}:
            beyond = [[each for each in some if each[0][: len(onward)] == onward] for some in (fields, filters)]
            far = self._found(row, onward)
            # Only a filter across a 1:N needs a row to be there.
            if not far and (onward[-1][1] or not beyond[1]):
                far = [None]
            parts.append({group for each in far for group in self._groups(each, onward, *beyond)})
        return {sum(choice, ()) for choice in product(*parts)}

    def _found(self, row, path):
        link, forward = path[-1]
        far, entity = joined(self.world, row, link, forward), link.target if forward else link.source
        if not fans(path) and any(way[: len(path)] == path for way in self.ways):
            return far
        return [each for each in far if visible(self.world, self.end_user, entity, each)]

    def _value(self, row, path, member):
        value = row and row[member.attribute]
        if self.move and (path, member.attribute) == self.time:
            value = moved(self.world.zone, value, *self.move)
        return at_grain(self.world.zone, value, member.grain)
