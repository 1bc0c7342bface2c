"""Rewrites look-alike and invisible characters, so that rules need know only one spelling of a value."""

import re
import unicodedata
from bisect import bisect_right

_INVISIBLE = r"\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0000-\U000e007f"
_PLAIN = {
    **dict.fromkeys([0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " "),
    **dict.fromkeys([*range(0x2010, 0x2014), 0x2043, 0x2212, 0xFE63], "-"),
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},
    **{code: str(unicodedata.digit(chr(code))) for code in range(0x660, 0x1100) if chr(code).isdecimal()},
}
_LOOK_ALIKE = re.compile(f"[{''.join(map(chr, _PLAIN))}]")
_HIDDEN = re.compile(f"[{_INVISIBLE}]")


class Folded:
    def __init__(self, original: str) -> None:
        self.text = original
        self._removed_before: list[int] = []
        if not original.isascii():
            self._removed_before = [hit.start() - count for count, hit in enumerate(_HIDDEN.finditer(original))]
            visible = _HIDDEN.sub("", original) if self._removed_before else original
            self.text = _LOOK_ALIKE.sub(lambda hit: _PLAIN[ord(hit[0])], visible)

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        return start + bisect_right(self._removed_before, start), end + bisect_right(self._removed_before, end - 1)
