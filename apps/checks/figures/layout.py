"""Split a text into sentences. A list item or a table's line is one too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from apps.checks.figures.words import Text

_FULL_STOP = re.compile(r"[.!?][\"”’*_)]{0,4} |[。！？]")
_BULLET = re.compile(r"\s*[-*•] ")
_RULE = re.compile(r"-:? ?\||\| ?:?-{2}")
_LONGEST_HEADING = 8


@dataclass(slots=True)
class Sentence:
    words: range
    bulleted: bool = False
    # In the body of a Markdown table: for a word of the line, the words of the heading above it.
    headings: dict[int, range] = field(default_factory=dict)


def sentences(text: Text) -> Iterator[Sentence]:
    headings: dict[int, range] = {}
    for line in _lines(text):
        cells = _cells(text, line)
        if not cells:
            headings = {}
            bulleted = bool(_BULLET.match(text.gaps[line.start].rpartition("\n")[2]))
            yield from (Sentence(words, bulleted) for words in _split(text, line))
        elif _RULE.search(text.gaps[line.stop].partition("\n")[2]):
            headings = {position: words[:_LONGEST_HEADING] for position, words in cells.items()}
        else:
            above = {i: headings.get(position, range(0)) for position, words in cells.items() for i in words}
            yield Sentence(line, headings=above)


def _lines(text: Text) -> Iterator[range]:
    count = len(text.words) - 1
    starts = [0, *(i for i in range(1, count) if "\n" in text.gaps[i])]
    return map(range, starts, [*starts[1:], count])


def _cells(text: Text, line: range) -> dict[int, range]:
    """A line's words by the position of their cell, or nothing if it is no line of a table."""
    position = text.gaps[line.start].rpartition("\n")[2].count("|")
    borders = [i for i in line[1:] if "|" in text.gaps[i]]
    cells = {}
    for start, stop in zip([line.start, *borders], [*borders, line.stop], strict=True):
        cells[position] = range(start, stop)
        position += text.gaps[stop].count("|")
    return cells if borders else {}


def _split(text: Text, line: range) -> Iterator[range]:
    gaps = text.gaps
    starts = [i for i in line[1:] if gaps[i] != " " and _FULL_STOP.search(gaps[i])]
    starts = [i for i in starts if not text.written[i].islower() and text.words[i - 1] not in ("vs", "approx", "no")]
    return map(range, [line.start, *starts], [*starts, line.stop])
