"""API keys, tokens, private keys and passwords."""

import re

from apps.checks.personal.labels import Support
from apps.checks.personal.rules import Context, Rule, Span

_TOKEN_SHAPES = (
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",
    r"(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|dop_v1_|shp(?:at|ss|ca)_|whsec_|GOCSPX-|sk-)[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{10,}",
    r"(?:xox[abeprs]|xapp)-[\w-]{10,}",
    r"(?:AIza|ya29\.|dapi|hvs\.)[\w-]{30,}",
    r"SG\.[\w-]{16,40}\.[\w-]{16,}",
    r"hooks\.slack\.com/services/[\w/]{20,}",
)
# The end line is optional, since a key that was cut short still gives most of itself away.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
    r"(?:(?:\s|\\[nr])*(?:[A-Za-z\d+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*))*"
    r"(?:[\sA-Za-z\d+/=\\]{0,40}-----END [A-Z ]*-----)?"
)
_ASSIGNMENT = (
    r"(?i)(?:secret|passw(?:or)?d|passphrase|pwd|(?:api|access|secret|account)[_-]?key|(?:api|access|auth)[_-]?token)"
    r"""(?:["']? *[:=] *(?:"[^"\n]{4,}"|'[^'\n]{4,}')| ?= ?[^\s"';&,]{4,})"""
    r"""|(?m:passw(?:or)?d: [^\s"']{6,}\r?$)"""
)
_OPERATOR = re.compile(r"""[:=] *["']?""")
_STAND_IN = re.compile(
    r"""(?ix) [$%]?[{<(\[].* | \$[a-z_]+ | [*x•.]+ | [a-z_.]+[(\[].* | [a-z_]+\.[a-z_.]+ | your.*
      | null | none | true | false | redacted | hidden | required | expired | missing | string | password"""
)
_CHARACTER_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_DATE_OR_FIGURE = re.compile(r"[\d:.,/%$TZ+-]+|[A-Za-z]+(?:[-_/'][A-Za-z]+)*")
_UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")


def _whole(context: Context, start: int, end: int) -> Span:
    return start, end


def _known_token(context: Context, start: int, end: int) -> Span | None:
    """Some prefixes also begin ordinary names, such as "sk-learn-model-selection"."""
    tail = context.text[start + 3 : end]
    return None if tail.islower() and tail.count("-") + tail.count("_") > 2 and not _random(tail) else (start, end)


def _url_password(context: Context, start: int, end: int) -> Span | None:
    start = context.text.index(":", start + 1) + 1
    return None if _STAND_IN.fullmatch(context.text, start, end - 1) else (start, end - 1)


def _assigned(context: Context, start: int, end: int) -> Span | None:
    value = _OPERATOR.split(context.text[start:end], maxsplit=1)[1]
    start, secret = end - len(value), value.rstrip("\"'.)`\r")
    return (start, start + len(secret)) if secret and not _STAND_IN.fullmatch(secret) else None


def _labelled_token(context: Context, start: int, end: int) -> Span | None:
    value = context.text[start:end]
    needed = Support.NAMED if _UUID.fullmatch(value) else Support.LIKELY
    return (start, end) if _random(value) and context.support("key", start) >= needed else None


def _labelled_password(context: Context, start: int, end: int) -> Span | None:
    value = context.text[start:end].rstrip(".:?)")
    plain = value.strip("*(!")
    if len(plain) < 6 or _DATE_OR_FIGURE.fullmatch(plain) or _STAND_IN.fullmatch(value):
        return None
    return (start, start + len(value)) if context.support("password", start) is Support.NAMED else None


def _random(value: str) -> bool:
    """Generated text changes between capitals, small letters and digits far more often than a name does."""
    runs = _CHARACTER_RUN.findall(value)
    changes = len(runs) - len(re.findall("[-_./+]+", value)) - 1
    return changes >= 3 and (changes * 4 >= len(value) or (changes * 10 >= len(value) and any(map(str.isdigit, runs))))


RULES = (
    Rule("key", _PRIVATE_KEY, _whole),
    Rule("key", r"\beyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]+)*", _whole),
    Rule("key", rf"\b(?:{'|'.join(_TOKEN_SHAPES)})", _known_token),
    Rule("key", r"""://[^\s:/@]*:[^\s/"]+@""", _url_password),
    Rule("key", _ASSIGNMENT, _assigned),
    Rule("key", r"[\w+/~-]{16,}(?:\.[\w+/~-]+)*=*", _labelled_token, needs="key"),
    Rule("key", r"""[^\s|,;:="'`]{6,}""", _labelled_password, needs="password"),
)
