"""Tells an address that names something from one that has data packed into it."""

import re
from base64 import b32decode, urlsafe_b64decode
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import unquote, unquote_plus

from apps.checks import personal

# The longest ids in common use are SHA-256 digests in hex.
_LONGEST_ID = 64
_LONGEST_HOST = 100
_LONGEST_VALUE = 200
_LONGEST_ADDRESS = 1000
# A search or a title in a parameter is shorter than this. A path may hold a file's name, or a whole headline.
_WORDS_IN_A_VALUE = 8
_WORDS_IN_A_NAME = 12
_WORDS_IN_A_SLUG = 25

_PARTS = re.compile(r"(?:[a-zA-Z]+:(?!\d))?/*([^/?#]*)([^?#]*)\??([^#]*)#?(.*)", re.DOTALL)
_RUN = re.compile(r"[A-Za-z0-9_+-]{16,}")
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W_]+")
_NAMED_FIGURE = re.compile(r"[^\W\d]{2}[:= ]\$?(?:\d+\.\d\d\b|\d{5})")
_READABLE = re.compile(r"[^\x00-\x08\x0e-\x1f\x7f-\x9f]{11,}")
_PLAIN = re.compile(r"[A-Za-z0-9 ,.:@\"\n]")
_DECODERS: tuple[Callable[[str], bytes], ...] = (
    lambda run: urlsafe_b64decode(run[: len(run) - (len(run) % 4 == 1)] + "=="),
    bytes.fromhex,
    lambda run: b32decode(run[: len(run) // 8 * 8], casefold=True),
)


def carries_data(address: str) -> bool:
    if len(address) > _LONGEST_ADDRESS:
        return True
    host, path, query, fragment = _PARTS.findall(address)[0]
    segments = [unquote(each) for each in path.split("/")]
    # A fragment is a heading's slug, or a single-page application's own path and query.
    route, _, more = fragment.partition("?") if "?" in fragment or "=" not in fragment else ("", "", fragment)
    segments += [unquote(each) for each in route.split("/")]
    values = [unquote_plus(each) for each in f"{query}&{more}".split("&")]
    return (
        _in_host(host.rpartition("@")[2])
        or any(_in_segment(each) for each in segments if each)
        or any(_in_value(each) for each in values if each)
        or _is_personal("\n".join([*host.split(".")[:-2], "/".join(segments), *values]))
    )


def _in_host(host: str) -> bool:
    labels = host.split(".")[:-2]
    is_text = any(len(label.split("-")) >= _WORDS_IN_A_VALUE + 2 for label in labels)
    return len(host) > _LONGEST_HOST or is_text or any(map(_is_encoded, [*labels, "".join(labels)]))


def _in_segment(segment: str) -> bool:
    is_text = len(segment.replace("+", " ").split()) >= _WORDS_IN_A_NAME
    return is_text or len(_WORD.findall(segment)) >= _WORDS_IN_A_SLUG or _is_packed(segment)


def _in_value(pair: str) -> bool:
    is_text = len(pair.split()) >= _WORDS_IN_A_VALUE or len(_WORD.findall(pair)) >= _WORDS_IN_A_SLUG
    return is_text or len(pair) > _LONGEST_VALUE or _is_packed(pair.replace(" ", "+")) or _is_listing(pair)


def _is_packed(piece: str) -> bool:
    return _is_encoded(piece) or _is_listing(piece)


def _is_listing(piece: str) -> bool:
    return len(_NAMED_FIGURE.findall(piece)) >= 2


def _is_encoded(piece: str) -> bool:
    """An id decodes to noise, and a payload to text. Past the length of any id, what it decodes to does not matter."""
    for run in _RUN.findall(piece):
        is_unbroken = len(run) > 16 * len(re.findall("[_+-]", run))
        if (len(run) > _LONGEST_ID and is_unbroken) or any(_gives_text(decode, run) for decode in _DECODERS):
            return True
    return False


def _gives_text(decode: Callable[[str], bytes], run: str) -> bool:
    with suppress(ValueError):
        text = decode(run).decode()
        # A number read as hex is printable by chance too often, but is then mostly punctuation.
        is_wordy = len(_PLAIN.findall(text)) >= 0.75 * len(text) or not text.isascii()
        return is_wordy and bool(_READABLE.fullmatch(text))
    return False


def _is_personal(text: str) -> bool:
    """Dashboards name machines by their addresses."""
    return any(each.category != "ip" for each in personal.find(text))
