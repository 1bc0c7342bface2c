"""Email and IP addresses."""

import ipaddress
import re

from apps.checks.personal.labels import UNSPACED, Support
from apps.checks.personal.rules import Context, Rule, Span

# `\w` leaves out combining accents and the vowel signs of Indian scripts.
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])"
# Chinese or Japanese prose touches an address with no space between, so a change of script ends the address.
_MAILBOX_REVERSED = re.compile(rf"(?:{_LETTER}|[._%+-]|\\(?<=_\\)|['’](?={_LETTER}))+|[{UNSPACED}]+")
_DOMAIN = re.compile(
    rf"(?:(?:{_LETTER}|[{UNSPACED}-]){{1,63}}+\.){{1,8}}(?:xn--[a-z\d]+|(?:(?!\d){_LETTER}){{2,24}}|[{UNSPACED}]{{2,3}})"
)
_URL_USER = re.compile(r"://[^\s/?,\"]*\Z|\bgit\Z")
_FILE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".js", ".css", ".tgz")
_VERSION_BEFORE = re.compile(r"(?:\d\.|[A-Za-z]/|[=~]=|@|[$€£] ?)\Z")
_VERSION_AFTER = re.compile(r"\.\d|-(?:rc|alpha|beta)| ?[€£]")


def _email(context: Context, start: int, end: int) -> Span | None:
    before = context.before(start)
    mailbox, domain = _MAILBOX_REVERSED.match(before[::-1]), _DOMAIN.match(context.text, start + 1)
    if not mailbox or not domain or domain[0].endswith(_FILE_SUFFIXES) or _URL_USER.search(before):
        return None
    length = len(mailbox[0].rstrip("._%+-"))
    return (start - length, domain.end()) if length else None


def _ipv4(context: Context, start: int, end: int) -> Span | None:
    value = context.text[start:end]
    if not _identifies_a_host(value) or _VERSION_AFTER.match(context.text, end):
        return None
    support = context.support("ip", start)
    first, *rest = map(int, value.split("."))
    like_a_version = _VERSION_BEFORE.search(context.before(start)[-2:]) or (first != 10 and max(first, *rest) < 32)
    in_a_url = context.text.endswith(("//", "@"), 0, start) and first >= 10
    return (start, end) if support >= (Support.LIKELY if like_a_version and not in_a_url else Support.NONE) else None


def _ipv6(context: Context, start: int, end: int) -> Span | None:
    # A colon at either end is punctuation, as in "addr:2001:db8::1:", unless it is half of "::".
    value = context.text[start:end]
    if context.text[start - 1 : start].isalnum():
        value = value.partition(":")[2]
        start = end - len(value)
    if value.endswith(":") and not value.endswith("::"):
        value = value[:-1]
    # SQL casts and slices such as `2024::dec` and `[10::2]` are valid addresses too.
    substantial = len(re.findall(r"\w+", value)) > 2 or value.lower().startswith(("fe80:", "fd"))
    whole = not re.match(r"[g-zG-Z]", context.text[end : end + 1])
    return (start, start + len(value)) if substantial and whole and _identifies_a_host(value) else None


def _identifies_a_host(value: str) -> bool:
    try:
        address = ipaddress.ip_address(value)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified or value.startswith(("0.", "255.")))


RULES = (
    Rule("email", r"@[\w?][\w?-]*\.", _email),
    Rule("ip", r"\b\d{1,3}(?:\.\d{1,3}){3}\b", _ipv4),
    Rule("ip", r"(?i)[\da-f:]*(?:::|(?::[\da-f]{1,4}){7})[\da-f:]*(?:(?:\.\d{1,3}){3})?", _ipv6),
)
