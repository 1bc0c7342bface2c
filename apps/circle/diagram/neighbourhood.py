"""One table among those that it is joined to."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.circle.diagram.drawing import GAP, MARGIN, WIDTH, Box, Drawing, Line, Link, curve, cut, join_counts

# On each side.
NEIGHBOURS = 10

_HEADING, _TALL = 30, 46


@dataclass(frozen=True)
class Neighbourhood:
    wide: Drawing
    # The same in one column, for a phone.
    upright: Drawing
    # The joins to it and from it that there was no room for.
    more_in: list[Link]
    more_out: list[Link]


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
    first, second, third = (MARGIN + column * (WIDTH + GAP) for column in range(3))
    middle, reach = _HEADING + (rows - 1) * step // 2, _TALL // 2
    boxes, lines = [Box(name, second, middle, WIDTH, _TALL, cut(name, WIDTH))], []
    for x, side in ((first, left), (third, right)):
        for row, link in enumerate(side):
            y = middle + (2 * row + 1 - len(side)) * step // 2
            boxes.append(_neighbour(link.source if side is left else link.target, link, x, y, WIDTH))
            inward = [(first + WIDTH, y + reach), (second, middle + reach)]
            outward = [(second + WIDTH, middle + reach), (third, y + reach)]
            lines.append(Line(link, curve(inward if side is left else outward)))
    places = dict(zip(headings, [(first, 16), (third, 16)], strict=True))
    return Drawing(third + WIDTH + MARGIN, _HEADING + rows * step, boxes, lines, places)


def _upright(name: str, left: list[Link], right: list[Link], headings: tuple[str, str]) -> Drawing:
    step, trunk, indent, width, reach = _TALL + 8, 22, 48, 250, _TALL // 2
    middle = _HEADING + len(left) * step + 12
    below = middle + _TALL + _HEADING + 4
    boxes, lines = [Box(name, MARGIN, middle, indent + width - MARGIN, _TALL, cut(name, width))], []
    for row, link in enumerate(left):
        boxes.append(_neighbour(link.source, link, indent, y := _HEADING + row * step, width))
        lines.append(Line(link, f"M{indent} {y + reach}H{trunk + 8}q-8 0 -8 8V{middle}"))
    for row, link in enumerate(right):
        boxes.append(_neighbour(link.target, link, indent, y := below + row * step, width))
        lines.append(Line(link, f"M{trunk} {middle + _TALL}V{y + reach - 8}q0 8 8 8H{indent}"))
    places = dict(zip(headings, [(indent, _HEADING - 10), (indent, below - 10)], strict=True))
    return Drawing(indent + width + MARGIN, below + len(right) * step, boxes, lines, places)


def _neighbour(name: str, link: Link, x: int, y: int, width: int) -> Box:
    note = f"by {link.role}" if link.standing == "known" else f"{link.standing}, by {link.role}"
    # The note's letters are smaller.
    return Box(name, x, y, width, _TALL, cut(name, width), cut(note, width * 8 // 7), link)
