"""Rows as CSV that a spreadsheet opens without running anything."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO

_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# Where the list separator is a semicolon or a tab, a cell can also begin after one of those, or after a line break.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]*+[-=+@＝＋－＠])|^(?=[\t\r\n])""")


def to_csv(names: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """RFC 4180, in UTF-8, from JSON values. NULL is an empty cell. Text that could be a formula gains an apostrophe."""
    text = StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in (names, *rows))
    return text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, str):
        # A decimal comes as text.
        return value if _NUMBER.fullmatch(value) else _FORMULA.sub("'", value)
    return str(value).lower() if isinstance(value, bool) else value
