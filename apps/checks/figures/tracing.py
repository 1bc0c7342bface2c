"""Give each figure of an answer its class."""

from collections.abc import Sequence

from apps.checks.figures.figure import Figure, Origin
from apps.checks.figures.numerals import Numeral, read_numerals
from apps.checks.figures.words import Text
from apps.checks.sources import Source, Table


def trace(answer: str, question: str, sources: Sequence[Source], skip: Sequence[tuple[int, int]] = ()) -> list[Figure]:
    """The answer's figures in text order. `skip` holds sorted spans in which there are none."""
    numerals = [n for n in read_numerals(Text(answer)) if not any(a < n.end and n.start < b for a, b in skip)]
    return [_judge(numeral, sources) for numeral in numerals]


def _judge(numeral: Numeral, sources: Sequence[Source]) -> Figure:
    for s, table in enumerate(sources):
        if not isinstance(table, Table):
            continue
        for c, column in enumerate(table.columns):
            cells = {r: n.value for r, row in enumerate(table.rows) for n in read_numerals(Text(str(row[c])))}
            for r, value in cells.items():
                if numeral.fits(value):
                    return Figure(numeral.start, numeral.end, "quoted", origins=(Origin(s, (r,), c),))
            if column.additive and not table.truncated and numeral.fits(sum(cells.values())):
                return Figure(numeral.start, numeral.end, "derived", None, "sum", (Origin(s, (), c),))
    return Figure(numeral.start, numeral.end, "unreceipted")
