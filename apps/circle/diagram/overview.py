"""A whole ontology, in columns."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Literal, NamedTuple

from apps.circle.diagram.drawing import (
    GAP,
    MARGIN,
    PADDING,
    WIDTH,
    Box,
    Drawing,
    Line,
    Link,
    Standing,
    curve,
    cut,
    join_counts,
    measure,
)

# More tables than this cannot be taken in at once, so of a larger ontology only the busiest are drawn.
WHOLE, BUSIEST = 40, 16

_PAGE, _SHORT, _SWEEPS = 1000, 30, 8


class _Slot(NamedTuple):
    """A table's place in its column, or else a lane through a column, which the lines to that table share."""

    column: int
    name: str
    lane: Standing | Literal[""] = ""


def overview(links: Sequence[Link]) -> Drawing:
    """The tables that are joined to others."""
    counts = join_counts(links)
    between = sorted(link for link in links if link.source != link.target)
    names = set(join_counts(between))
    if in_part := len(names) > WHOLE:
        names = _busiest(between, counts)
    texts = {name: cut(name, WIDTH) + (f" · {counts[name]:,}" if in_part else "") for name in names}
    between = [link for link in between if {link.source, link.target} <= names]
    columns = _columns(sorted(names), between)
    routes = {link: _route(link, columns) for link in between}
    heights = _heights([_Slot(column, name) for name, column in columns.items()], routes.values())
    widths = [0] * (max(columns.values(), default=0) + 1)
    for name, column in columns.items():
        widths[column] = max(widths[column], measure(texts[name]) + 2 * PADDING)
    gap = min(max((_PAGE - sum(widths)) // len(widths), GAP), 3 * GAP)
    lefts = list(accumulate((width + gap for width in widths), initial=MARGIN))

    def line(link: Link) -> Line:
        sides = [
            (lefts[slot.column] + across * widths[slot.column], heights[slot])
            for slot in routes[link]
            for across in ((0, 1) if columns[link.source] < columns[link.target] else (1, 0))
        ]
        return Line(link, curve(sides[1:-1]))

    boxes = [
        Box(name, lefts[column], heights[_Slot(column, name)] - _SHORT // 2, widths[column], _SHORT, texts[name])
        for name, column in sorted(columns.items())
    ]
    loops = [
        Line(link, f"M{box.x + box.width - 30} {box.y}c-2 -15 20 -15 18 0")
        for box in boxes
        for link in sorted(links)
        if link.source == link.target == box.name
    ]
    size = lefts[-1] - gap + MARGIN, max(heights.values(), default=0) + _SHORT
    return Drawing(*size, boxes, [*map(line, between), *loops], in_part=in_part)


def _busiest(links: list[Link], counts: Counter[str]) -> set[str]:
    """The ends of the joins whose lesser end is busiest, so that no table is drawn alone."""
    names = set[str]()
    for link in sorted(links, key=lambda link: sorted([-counts[link.source], -counts[link.target]], reverse=True)):
        if len(names | (ends := {link.source, link.target})) <= BUSIEST:
            names |= ends
    return names


def _columns(names: list[str], links: list[Link]) -> dict[str, int]:
    """Each table stands left of those that it joins, except across the one join that closes each cycle."""
    targets = {name: sorted({link.target for link in links if link.source == name}) for name in names}
    depths: dict[str, int] = {}

    def depth(name: str, way: tuple[str, ...]) -> int:
        if name not in depths:
            onward = [depth(each, (*way, name)) for each in targets[name] if each not in way]
            depths[name] = max(onward, default=-1) + 1
        return depths[name]

    deepest = max((depth(name, ()) for name in sorted(names, key=lambda name: -len(targets[name]))), default=0)
    columns = {name: deepest - depths[name] for name in names}
    for name in sorted(names, key=columns.__getitem__):
        others = [columns[end] for link in links if name in (ends := (link.source, link.target)) for end in ends]
        before, after = [each for each in others if each < columns[name]], [c for c in others if c > columns[name]]
        if len(before) > len(after):
            columns[name] = max(before) + 1
    return columns


def _route(link: Link, columns: dict[str, int]) -> list[_Slot]:
    start, end = columns[link.source], columns[link.target]
    crossed = range(start, end, 1 if start < end else -1)[1:]
    lanes = [_Slot(column, link.target, link.standing) for column in crossed]
    return [_Slot(start, link.source), *lanes, _Slot(end, link.target)]


def _heights(tables: list[_Slot], routes: Iterable[list[_Slot]]) -> dict[_Slot, int]:
    """Sweeps to and fro, moving each slot level with those that it is tied to, which untangles the lines."""
    ties = defaultdict[_Slot, set[_Slot]](set)
    for one, other in (pair for route in routes for pair in pairwise(route)):
        ties[one].add(other)
        ties[other].add(one)
    heights = dict.fromkeys(sorted({*tables, *ties}), 0.0)
    columns = sorted({slot.column for slot in heights})
    for sweep in range(2 * _SWEEPS):
        # Looking one way settles the order, and looking both ways then straightens the lines.
        way = 1 if sweep % 2 else -1
        for column in columns[::way]:
            wanted = {
                slot: fmean(
                    [heights[each] for each in ties[slot] if sweep >= _SWEEPS or each.column == column - way]
                    or [height]
                )
                for slot, height in heights.items()
                if slot.column == column
            }
            heights |= _spread(wanted)
    top = min(heights.values(), default=0)
    return {slot: round(height - top) + _SHORT for slot, height in heights.items()}


def _spread(wanted: dict[_Slot, float]) -> dict[_Slot, float]:
    """The nearest heights at which nothing overlaps: each run of slots that collide moves as one."""
    slots = sorted(wanted, key=wanted.__getitem__)
    gaps = (sum(8 if slot.lane else _SHORT / 2 + 9 for slot in pair) for pair in pairwise(slots))
    offsets, runs = list(accumulate(gaps, initial=0.0)), list[list[float]]()
    for slot, offset in zip(slots, offsets, strict=True):
        runs.append([wanted[slot] - offset])
        while len(runs) > 1 and fmean(runs[-2]) > fmean(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    bases = [fmean(run) for run in runs for _ in run]
    return {slot: base + offset for slot, base, offset in zip(slots, bases, offsets, strict=True)}
