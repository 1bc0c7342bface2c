"""The tables that a host's statement reads.

Tokens are enough for that. They take linear time, and a statement in a dialect that no parser knows still has them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import sqlglot
from sqlglot.tokenizer_core import Token, TokenType

_QUOTED = (TokenType.IDENTIFIER, TokenType.STRING)
_AFTER_SOURCES = {"where", "group by", "order by", "having", "window", "qualify", "limit", "for", "select", ";"}
_BEFORE_A_SOURCE = ("lateral", "only")


@dataclass(slots=True)
class _Level:
    """What stands between one pair of brackets."""

    # FROM means something else in EXTRACT and TRIM, where no SELECT has come before it.
    selects: bool = False
    in_sources: bool = False
    awaits_source: bool = False
    in_with: bool = False
    is_recursive: bool = False
    # The common table being defined, whose own body still reads the real table of that name.
    defining: str | None = None
    defined: set[str] = field(default_factory=set)


def tables_read(sql: str, dialect: str | None) -> Iterator[tuple[str | None, str]]:
    """Each as (namespace, name), in lower case. Raises sqlglot's TokenError."""
    tokens = sqlglot.tokenize(sql, dialect)
    words = [*("" if each.token_type in _QUOTED else each.text.lower() for each in tokens), ";", ";"]
    outer, level = list[_Level](), _Level()
    for index, word in enumerate(words[:-2]):
        if word in ("(", "["):
            outer.append(level)
            level = _Level(in_sources=level.awaits_source, awaits_source=level.awaits_source, defined=level.defined)
            outer[-1].awaits_source = False
        elif word in (")", "]") and outer:
            level = outer.pop()
        elif level.awaits_source and word not in ("select", "with", "values", *_BEFORE_A_SOURCE):
            level.awaits_source = False
            yield from _table_at(index, tokens, words, level.defined)
        elif word not in _BEFORE_A_SOURCE:
            _name_common_tables(level, word, tokens[index].text.lower())
            _follow_clauses(level, word, words[index - 1])


def _name_common_tables(level: _Level, word: str, name: str) -> None:
    if word == "with" and not level.selects:
        level.in_with, level.defined = True, set(level.defined)
    elif not level.in_with:
        return
    elif word == "recursive":
        level.is_recursive = True
    elif word in (",", "select"):
        level.defined.add(level.defining or "")
        level.in_with, level.defining = word == ",", None
    elif level.defining is None:
        level.defining = name
        level.defined.update([name] * level.is_recursive)


def _follow_clauses(level: _Level, word: str, previous: str) -> None:
    level.selects |= word == "select"
    if word in _AFTER_SOURCES or word in ("with", "values"):
        level.in_sources = level.awaits_source = False
    elif (word == "from" and level.selects and previous != "distinct") or (word in ("join", ",") and level.in_sources):
        level.in_sources = level.awaits_source = True


def _table_at(index: int, tokens: list[Token], words: list[str], defined: set[str]) -> list[tuple[str | None, str]]:
    last = index
    while words[last + 1] == "." and last + 2 < len(tokens):
        last += 2
    namespace, name = tokens[last - 2].text.lower() if last > index else None, tokens[last].text.lower()
    is_function = words[last + 1] == "("
    return [] if is_function or (not namespace and (name in defined or name == "dual")) else [(namespace, name)]
