"""Brings the many ways to write a letter down to one. The lexicons are folded too, so Russian still matches Russian."""

import re
import unicodedata
from functools import lru_cache

# Stands for a blank line. No rule matches across it.
BREAK = b"\0"

_ALIKE = {
    "a": "аαΑɑᴀ",
    "b": "вβΒʙ",
    "c": "сϲᴄ",
    "d": "ԁđᴅ",
    "e": "еεΕᴇ",
    "f": "ꜰ",
    "g": "ɡɢ",
    "h": "нһΗʜ",
    "i": "іιΙıɩɪ",
    "j": "јᴊ",
    "k": "кκΚᴋ",
    "l": "łӏʟ",
    "m": "мΜᴍ",
    "n": "ηΝոɴ",
    "o": "оοΟσøօᴏ",
    "p": "рρΡᴘ",
    "r": "ʀ",
    "s": "ѕꜱ",
    "t": "тτΤᴛ",
    "u": "υսᴜ",
    "v": "νѵᴠ",
    "w": "ԝωᴡ",
    "x": "хχΧ",
    "y": "уγΥʏ",
    "z": "Ζᴢ",
    "'": "‘’ʼ",
    '"': "“”„«»",
    "-": "‐–—",
    ".": "。।",
}
_PLAIN = {each: plain for plain, alike in _ALIKE.items() for each in alike}
_TAGS = range(0xE0020, 0xE007F)
_UNSEEN = ("Mn", "Me", "Cf", "Cs", "Cc")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")
_SPACED = bytes.maketrans(b"_\v\f", b"   ")
_CONTROLS = bytes([*range(9), *range(13, 32), 127])


def fold(text: str) -> bytes:
    """In lower case, as UTF-8, without accents or invisible characters, and with look-alikes as Latin letters."""
    encoded = text.encode(errors="ignore")
    if not text.isascii():
        encoded = _BEYOND_ASCII.sub(lambda run: "".join(map(_letter, run[0].decode())).encode(), encoded)
    return encoded.lower().translate(_SPACED, _CONTROLS).replace(b"\n\n", BREAK)


@lru_cache(maxsize=8192)
def _letter(character: str) -> str:
    if ord(character) in _TAGS:
        return chr(ord(character) - 0xE0000)
    seen = (each for each in unicodedata.normalize("NFKD", character) if unicodedata.category(each) not in _UNSEEN)
    return "".join(_PLAIN.get(each) or _PLAIN.get(each.casefold(), each.casefold()) for each in seen)
