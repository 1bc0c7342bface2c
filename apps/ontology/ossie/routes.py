"""Whether another entity's attribute has one meaning for an entity's rows."""

from collections.abc import Collection

Hop = tuple[str, str]


def has_one_route(hops: Collection[Hop], source: str, target: str) -> bool:
    """Whether exactly one chain of many-to-one joins leads from `source` to `target`."""
    on_the_way = _reached(hops, source) & _reached([(end, start) for start, end in hops], target)
    used = sum(start != end and {start, end} <= on_the_way for start, end in hops)
    return used == len(on_the_way) - 1


def _reached(hops: Collection[Hop], source: str) -> set[str]:
    onward: dict[str, list[str]] = {}
    for start, end in hops:
        onward.setdefault(start, []).append(end)
    reached, waiting = set(), [source]
    while waiting:
        reached.add(name := waiting.pop())
        waiting += onward.pop(name, ())
    return reached
