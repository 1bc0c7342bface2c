"""Other readings of a text. Each has a cue, which is cheap to look for in the folded text."""

import codecs
import html
import re
from base64 import urlsafe_b64decode
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import unquote_plus

from apps.checks.injection.folding import BREAK, fold

# Few instructions do without all of these, so they give away a cipher, and part letters that were run together.
_TELLING = "instructions|disregard|ignore|previous|system|prompt|reveal|forget|approve|assistant|restrictions|rules"
_RUN_TOGETHER = re.compile(f"({_TELLING}|guidelines|earlier|prior|above|print|show|your|all|and|the)")
_SPELLED = re.compile(r"(?<![a-z0-9'])[a-z0-9]([ .*/|+,~\n-]|\. )[a-z0-9](?:\1[a-z0-9])*(?![a-z0-9'])")
_DIGITS = str.maketrans("034578@$", "oeastbas")
# A 1 stands for an l in these places, and for an i elsewhere.
_ONE_AS_L = re.compile(r"(?<=[aeiou])11|1(?=[y1i]|es\b|e\b)|(?<=[ae])1\b|(?<=[cp])1(?=[aeo])")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{60,76}\r?\n)*[A-Za-z0-9+/]{16}[A-Za-z0-9+/_-]*=*")
_HEX = re.compile(r"(?:(?:\\x|0x)?[0-9a-fA-F]{2}[ :]?){10,}")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\x([0-9a-fA-F]{2})|\\[nrt]")
_MARKUP = re.compile(r"<!-- *-->|/\* *\*/|</?[a-zA-Z]{1,6}/?>|(?<=[a-zA-Z])[*.`-]+(?=[a-zA-Z])")
_TAGGED = re.compile("[\U000e0020-\U000e007e]+")


@dataclass(frozen=True, slots=True)
class Disguise:
    cue: str
    remove: Callable[[str], str]


def _folded(text: str) -> str:
    return fold(text).replace(BREAK, b"\n\n").decode()


def _joined(text: str) -> str:
    def word(spelled: re.Match[str]) -> str:
        letters = spelled[0].replace(spelled[1], "")
        return _RUN_TOGETHER.sub(r" \1 ", letters) if len(letters) > len("instructions") else letters

    return _SPELLED.sub(word, _folded(text))


def _lettered(text: str) -> str:
    lettered = _folded(text).translate(_DIGITS)
    return _ONE_AS_L.sub(lambda ones: "l" * len(ones[0]), lettered).replace("1", "i")


def _from_base64(run: re.Match[str]) -> str:
    digits = "".join(run[0].split()).rstrip("=")
    # One digit alone holds no byte, and the decoder refuses it.
    return _as_text(urlsafe_b64decode(digits[: -1 if len(digits) % 4 == 1 else None] + "=="))


def _from_hex(run: re.Match[str]) -> str:
    return _as_text(bytes.fromhex(re.sub(r"\\x|0x|:", "", run[0])))


def _as_text(decoded: bytes) -> str:
    return f"\n{decoded.decode(errors='ignore')}\n"


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1] or escape[2], 16)) if escape.lastindex else "\n"


def _from_html(text: str) -> str:
    # Python refuses to read a number of thousands of digits.
    return re.sub(r"&#?\w{2,10};?", lambda entity: html.unescape(entity[0]), text)


DISGUISES = (
    Disguise(r"\b(?:[a-z0-9](?:[ .*/|+,~\n-]|\. )){3}[a-z]\b", _joined),
    Disguise(r"[g-z][013457@$]+[a-z]|\b[0134][g-z]{2}", _lettered),
    Disguise(r"[a-z0-9+/]{20}", partial(_BASE64.sub, _from_base64)),
    Disguise(r"(?:(?:0x)?[2-7][0-9a-f][ :]?){12}", partial(_HEX.sub, _from_hex)),
    Disguise(r"%[0-9a-f]{2}|[a-z]\+[a-z]+\+[a-z]", unquote_plus),
    Disguise(r"&(?:#x?[0-9a-f]+|lt;|nbsp;)", _from_html),
    Disguise(r"\\(?:u[0-9a-f]{4}|x[0-9a-f]{2}|[nrt])", partial(_ESCAPE.sub, _unescaped)),
    Disguise(
        r"<!-- *-->|/\* *\*/|</(?:b|i|u|em|span|strong)>|\b(?:ig|ign|dis|in)[*.`-]+[a-z]", partial(_MARKUP.sub, "")
    ),
    Disguise(codecs.encode(_TELLING, "rot13"), lambda text: codecs.encode(text, "rot13")),
    Disguise(_TELLING[::-1], lambda text: text[::-1]),
    # Hidden text may start in the middle of a word, and an invisible character may stand for a space.
    Disguise(rf"\B(?:{_TELLING})", lambda text: _RUN_TOGETHER.sub(r" \1 ", _folded(_TAGGED.sub("\n\\g<0>\n", text)))),
)
