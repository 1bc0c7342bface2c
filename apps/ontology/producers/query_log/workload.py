"""Counts calls by the shape of each query. Literals and comments go here, before anything else sees the text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

HIDDEN = "<insufficient privilege>"

# Every branch ends at the end of the text if it is not closed, so no character is scanned twice.
_TOKEN = re.compile(
    r"""(?=[-/"'$;\\\deE])(?:
      (?P<name>"[^"]*+"?)
    | (?P<comment>--[^\n]*+ | /\*.*?(?:\*/|\Z) | ^\\[^\n]*+)
    | (?P<text>(?<![\w$])[eE]'(?:[^'\\]++|\\.|'')*+' | '(?:[^']++|'')*+' | (?<![\w$])\$\d++
        | (?<![\w$])\$(?P<tag>\w*+)\$.*?(?:\$(?P=tag)\$|(?P<unclosed>\Z)))
    | (?P<cut>(?:(?<![\w$])[eE])?'.*+)
    | (?P<number>(?<![\w$])\d[\w.]*+)
    | (?P<end>;))""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# A lone quote keeps a statement that was cut short from parsing.
_MASKS = {"comment": " ", "text": "'0'", "cut": "'", "number": "0", "end": "\x00"}
_LIST = re.compile(r"(\bin ?\(|\barray ?\[) ?-?('0'|0)(?: ?, ?-?(?:'0'|0))++", re.IGNORECASE)
_QUERY = re.compile(
    r"(?:declare\b.{1,200}?\bfor |(?:prepare|create)\b.{1,500}?\bas )?(?=[( ]*+(?:select|with)\b)", re.IGNORECASE
)
_INSERTED_QUERY = re.compile(r"(?=insert\b.*?\bselect\b)", re.IGNORECASE)


class Statement(NamedTuple):
    # None for an entry that is damaged.
    sql: str | None
    calls: int = 1


class Workload:
    def __init__(self, statements: Iterable[Statement]) -> None:
        self.queries: Counter[str] = Counter()
        # Both are numbers of calls.
        self.damaged = self.hidden = 0
        for sql, calls in statements:
            if sql is None:
                self.damaged += calls
            elif sql.strip() == HIDDEN:
                self.hidden += calls
            else:
                for shape in _shapes(sql):
                    self.queries[shape] += calls


def _shapes(sql: str) -> Iterator[str]:
    for statement in _TOKEN.sub(_masked, sql).split("\x00"):
        statement = " ".join(statement.split())
        if start := _QUERY.match(statement) or _INSERTED_QUERY.match(statement):
            yield _LIST.sub(r"\1\2", statement[start.end() :])


def _masked(token: re.Match[str]) -> str:
    return _MASKS["cut"] if token["unclosed"] is not None else _MASKS.get(token.lastgroup or "", token[0])
