"""How each engine cuts a statement into tokens, and what it makes of a name."""

import re
import string
from dataclasses import dataclass

from apps.warehouse.gate import words

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_LETTER = r"A-Za-z_\x80-\U0010ffff"
_WORD = rf"[{_LETTER}][{_LETTER}0-9$]*+"
# Versions differ on where a number ends when a letter follows, so that is not read at all.
_NUMBER = rf"(?>0[xX][0-9a-fA-F]+|(?:[0-9][0-9_]*\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)(?![{_LETTER}$])"
_STRING = r"'(?:[^']++|'')*+'"
_QUOTED = r'"(?:[^"]++|"")++"'

# PostgreSQL joins strings that a line break parts, and the second of them keeps the first's way of escaping.
_JOINED = r"(?:[ \t\f]|--[^\n\r]*+)*+[\n\r](?:[ \t\n\r\f]|--[^\n\r]*+)*+"
_ESCAPED = r"'(?:[^'\\]++|''|\\.)*+'"
_SIGN = r"(?:(?!--|/\*)[-+*/<>=])"
_MARK = r"[~!@#%^&|`?]"

_POSTGRESQL = rf"""
      (?P<space> [ \t\n\r\f]++ | --[^\n\r]*+ )
    | (?P<nested> /\* )
    | (?P<string> [eE]{_ESCAPED}(?:{_JOINED}{_ESCAPED})*+ | (?:[bBxXnN]|[uU]&)?{_STRING}(?:{_JOINED}{_STRING})*+
        | (?P<tag>\$(?:[{_LETTER}][{_LETTER}0-9]*+)?\$) .*? (?P=tag) )
    | (?P<word> (?![uU]&"|[eE]') {_WORD} )
    | (?P<quoted> {_QUOTED} )
    | (?P<number> {_NUMBER} )
    | (?P<mark> :: | := | [(),.;:\[\]] )
    | (?P<operator> {_SIGN}{{0,62}}+ {_MARK} (?:{_SIGN}|{_MARK})*+ | {_SIGN}{{1,63}}(?<![-+]) | [-+] )
"""

_SQLITE = rf"""
      (?P<space> [ \t\n\r\f]++ | --[^\n]*+ | /\* .*? (?:\*/|\Z) )
    | (?P<string> [xX]?{_STRING} )
    | (?P<word> (?!\ufeff) {_WORD} )
    | (?P<quoted> {_QUOTED} | "" | `(?:[^`]++|``)++` | \[ [^\]]++ \] )
    | (?P<number> {_NUMBER} )
    | (?P<mark> [(),.;] )
    | (?P<operator> ->> | -> | \|\| | <[<=>]? | >[>=]? | [=!]= | [-+*/%&|~=] )
"""


@dataclass(frozen=True)
class Language:
    sqlglot: str
    token: re.Pattern[str]
    functions: frozenset[str]
    # Words that the parser must take as keywords, beside those that every engine has.
    keywords: frozenset[str]
    # Words that give the login's or the database's name, with no brackets.
    session_words: frozenset[str] = frozenset()
    # Whether quoting a name keeps its case.
    keeps_case: bool = True
    # Whether a name from WITH is seen by itself and its siblings even without RECURSIVE.
    always_recursive: bool = False
    # Whether 'text' is taken as a name where only a name can stand.
    strings_can_name: bool = False
    # The bytes of a name that count.
    name_length: int | None = None

    def fold(self, name: str, *, quoted: bool = True) -> str:
        """The name in the form that the engine compares."""
        if not (quoted and self.keeps_case):
            name = name.translate(_ASCII_LOWER)
        return name.encode()[: self.name_length].decode(errors="ignore")

    def written(self, name: str) -> str:
        plain = re.fullmatch(_WORD, name) and self.fold(name) == self.fold(name, quoted=False)
        return name if plain and name.lower() not in words.RESERVED else '"' + name.replace('"', '""') + '"'


LANGUAGES = {
    "postgresql": Language(
        "postgres",
        re.compile(_POSTGRESQL, re.VERBOSE | re.DOTALL),
        words.POSTGRESQL_FUNCTIONS,
        keywords=frozenset(
            {"any", "array", "cube", "fetch", "first", "for", "grouping sets", "ilike", "interval", "lateral"}
            | {"localtime", "localtimestamp", "next", "only", "ordinality", "overlaps", "rollup", "similar to", "some"}
            | {"tablesample", "unnest"}
        ),
        session_words=frozenset(
            {"current_catalog", "current_role", "current_schema", "current_user", "session_user", "system_user", "user"}
        ),
        name_length=63,
    ),
    "sqlite": Language(
        "sqlite",
        re.compile(_SQLITE, re.VERBOSE | re.DOTALL),
        words.SQLITE_FUNCTIONS,
        keywords=frozenset({"glob", "indexed by", "match", "regexp"}),
        keeps_case=False,
        always_recursive=True,
        strings_can_name=True,
    ),
}
