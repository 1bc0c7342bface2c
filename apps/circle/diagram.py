"""Lays tables and joins out, in pixels. A line runs from the many rows to the one, and so from left to right."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

Standing = Literal["draft", "guessed", "known"]
Point = tuple[int, int]

# More tables than this cannot be taken in at once, so of a larger ontology the overview draws only the busiest.
WHOLE, BUSIEST = 40, 20
NEIGHBOURS = 10

_MARGIN, _PADDING, _HEADING = 6, 12, 30
_WIDTH, _TALL, _SHORT, _GAP, _SWEEPS = 196, 46, 30, 46, 8


@dataclass(frozen=True, order=True)
class Link:
    source: str
    target: str
    role: str
    standing: Standing = "known"


@dataclass(frozen=True)
class Box:
    name: str
    x: int
    y: int
    width: int
    height: int
    # The name and the line under it, each cut to fit.
    text: str
    note: str = ""
    # The join that it stands at the far end of.
    link: Link | None = None


@dataclass(frozen=True)
class Line:
    link: Link
    path: str


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    boxes: list[Box]
    lines: list[Line]
    headings: dict[str, Point] = field(default_factory=dict)


@dataclass(frozen=True)
class Neighbourhood:
    wide: Drawing
    # The same in one column, for a phone.
    upright: Drawing
    # The joins to it and from it that there was no room for.
    more_in: list[Link]
    more_out: list[Link]


class _Slot(NamedTuple):
    """A table's place in its column, or else a lane through a column, which the lines to that table share."""

    column: int
    name: str
    lane: Standing | Literal[""] = ""


def join_counts(links: Iterable[Link]) -> Counter[str]:
    return Counter(name for link in links for name in {link.source, link.target})


def overview(links: Sequence[Link]) -> Drawing:
    """The tables that are joined to others."""
    counts = join_counts(links)
    between = sorted(link for link in links if link.source != link.target)
    names = set(join_counts(between))
    if len(names) > WHOLE:
        names = _busiest(between, counts)
    between = [link for link in between if {link.source, link.target} <= names]
    columns = _columns(sorted(names), between)
    routes = {link: _route(link, columns) for link in between}
    heights = _heights([_Slot(column, name) for name, column in columns.items()], routes.values())
    widths = [0] * (max(columns.values(), default=0) + 1)
    for name, column in columns.items():
        widths[column] = max(widths[column], _measure(_cut(name, _WIDTH)) + 2 * _PADDING)
    lefts = list(accumulate((width + _GAP for width in widths), initial=_MARGIN))

    def line(link: Link) -> Line:
        sides = [
            (lefts[slot.column] + across * widths[slot.column], heights[slot])
            for slot in routes[link]
            for across in ((0, 1) if columns[link.source] < columns[link.target] else (1, 0))
        ]
        return Line(link, _curve(sides[1:-1]))

    boxes = [
        Box(name, lefts[column], heights[_Slot(column, name)] - _SHORT // 2, widths[column], _SHORT, _cut(name, _WIDTH))
        for name, column in sorted(columns.items())
    ]
    loops = [
        Line(link, f"M{box.x + box.width - 30} {box.y}c-2 -15 20 -15 18 0")
        for box in boxes
        for link in sorted(links)
        if link.source == link.target == box.name
    ]
    size = lefts[-1] - _GAP + _MARGIN, max(heights.values(), default=0) + _SHORT
    return Drawing(*size, boxes, [*map(line, between), *loops])


def neighbourhood(name: str, links: Sequence[Link]) -> Neighbourhood:
    """One table, with a box for each join: two roles of one neighbour are two boxes."""
    counts = join_counts(links)
    inward = sorted(link for link in links if link.target == name != link.source)
    outward = sorted(link for link in links if link.source == name)
    # What needs a look is drawn first, and then what leads on furthest.
    left = sorted(sorted(inward, key=lambda link: (link.standing, -counts[link.source]))[:NEIGHBOURS])
    right = sorted(sorted(outward, key=lambda link: (link.standing, -counts[link.target]))[:NEIGHBOURS])
    headings = f"Joins to it: {_share(left, inward)}", f"Joins from it: {_share(right, outward)}"
    return Neighbourhood(
        _wide(name, left, right, headings),
        _upright(name, left, right, headings),
        [link for link in inward if link not in left],
        [link for link in outward if link not in right],
    )


def _share(shown: list[Link], every: list[Link]) -> str:
    return f"{len(shown)} of {len(every):,}" if len(shown) < len(every) else str(len(every) or "none")


def _wide(name: str, left: list[Link], right: list[Link], headings: tuple[str, str]) -> Drawing:
    step, rows = _TALL + 10, max(len(left), len(right), 1)
    first, second, third = (_MARGIN + column * (_WIDTH + _GAP) for column in range(3))
    middle, reach = _HEADING + (rows - 1) * step // 2, _TALL // 2
    boxes, lines = [Box(name, second, middle, _WIDTH, _TALL, _cut(name, _WIDTH))], []
    for x, side in ((first, left), (third, right)):
        for row, link in enumerate(side):
            y = middle + (2 * row + 1 - len(side)) * step // 2
            boxes.append(_neighbour(link.source if side is left else link.target, link, x, y, _WIDTH))
            inward = [(first + _WIDTH, y + reach), (second, middle + reach)]
            outward = [(second + _WIDTH, middle + reach), (third, y + reach)]
            lines.append(Line(link, _curve(inward if side is left else outward)))
    places = dict(zip(headings, [(first, 16), (third, 16)], strict=True))
    return Drawing(third + _WIDTH + _MARGIN, _HEADING + rows * step, boxes, lines, places)


def _upright(name: str, left: list[Link], right: list[Link], headings: tuple[str, str]) -> Drawing:
    step, trunk, indent, width, reach = _TALL + 8, 22, 48, 250, _TALL // 2
    middle = _HEADING + len(left) * step + 12
    below = middle + _TALL + _HEADING + 4
    boxes, lines = [Box(name, _MARGIN, middle, indent + width - _MARGIN, _TALL, _cut(name, width))], []
    for row, link in enumerate(left):
        boxes.append(_neighbour(link.source, link, indent, y := _HEADING + row * step, width))
        lines.append(Line(link, f"M{indent} {y + reach}H{trunk + 8}q-8 0 -8 8V{middle}"))
    for row, link in enumerate(right):
        boxes.append(_neighbour(link.target, link, indent, y := below + row * step, width))
        lines.append(Line(link, f"M{trunk} {middle + _TALL}V{y + reach - 8}q0 8 8 8H{indent}"))
    places = dict(zip(headings, [(indent, _HEADING - 10), (indent, below - 10)], strict=True))
    return Drawing(indent + width + _MARGIN, below + len(right) * step, boxes, lines, places)


def _neighbour(name: str, link: Link, x: int, y: int, width: int) -> Box:
    note = f"by {link.role}" if link.standing == "known" else f"{link.standing}, by {link.role}"
    # The note's letters are smaller.
    return Box(name, x, y, width, _TALL, _cut(name, width), _cut(note, width * 8 // 7), link)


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


def _curve(points: list[Point]) -> str:
    """It ends level for the length of an arrowhead."""
    *way, (end, level) = points
    steps = pairwise([*way, (end - 7 if way[-1][0] < end else end + 7, level)])
    bends = (f"C{(x + to) // 2} {y} {(x + to) // 2} {height} {to} {height}" for (x, y), (to, height) in steps)
    return f"M{way[0][0]} {way[0][1]}{''.join(bends)}H{end}"


def _measure(text: str) -> int:
    """A generous guess, since the reader's typeface is not known."""
    return round(sum(13 if east_asian_width(c) in "WF" else 10 if c.isupper() or c in "mw" else 7 for c in text))


def _cut(text: str, width: int) -> str:
    """From the middle, since tables' names often share a start or an end."""
    shown, kept = text, min(len(text), width) // 2
    while _measure(shown) > width - 2 * _PADDING:
        kept -= 1
        shown = f"{text[: kept + 1]}…{text[-kept:]}"
    return shown
