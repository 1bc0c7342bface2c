"""What a drawing is made of."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal
from unicodedata import east_asian_width

Standing = Literal["draft", "guessed", "known"]
Point = tuple[int, int]

# Around a drawing, inside a box, of a box, and between columns of boxes.
MARGIN, PADDING, WIDTH, GAP = 6, 12, 196, 46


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
    # Whether it holds only the busiest tables, each with its count of joins.
    in_part: bool = False


def join_counts(links: Iterable[Link]) -> Counter[str]:
    return Counter(name for link in links for name in {link.source, link.target})


def curve(points: list[Point]) -> str:
    """It ends level for the length of an arrowhead."""
    *way, (end, level) = points
    steps = pairwise([*way, (end - 7 if way[-1][0] < end else end + 7, level)])
    bends = (f"C{(x + to) // 2} {y} {(x + to) // 2} {height} {to} {height}" for (x, y), (to, height) in steps)
    return f"M{way[0][0]} {way[0][1]}{''.join(bends)}H{end}"


def measure(text: str) -> int:
    """A generous guess, since the reader's typeface is not known."""
    return round(sum(13 if east_asian_width(c) in "WF" else 10 if c.isupper() or c in "mw" else 7 for c in text))


def cut(text: str, width: int) -> str:
    """From the middle, since tables' names often share a start or an end."""
    shown, kept = text, min(len(text), width) // 2
    while measure(shown) > width - 2 * PADDING:
        kept -= 1
        shown = f"{text[: kept + 1]}…{text[-kept:]}"
    return shown
