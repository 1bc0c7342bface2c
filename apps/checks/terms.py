"""Finds an agent's own terms, such as a project's code name, however they are cased or spaced."""

import re
from functools import lru_cache

from apps.checks.findings import Finding
from apps.checks.personal.folding import Folded

# Scripts that put no spaces between words start here.
_WORD = r"[^\W\u0e00-\U0010ffff]"


def find_terms(text: str, terms: tuple[str, ...]) -> list[Finding]:
    folded = Folded(text)
    return [Finding("term", *folded.original_span(*hit.span())) for hit in _pattern(terms).finditer(folded.text)]


@lru_cache(maxsize=256)
def _pattern(terms: tuple[str, ...]) -> re.Pattern[str]:
    words = (Folded(term).text.split() for term in sorted(terms, key=len, reverse=True))
    spelled = "|".join(r"\s{1,4}".join(map(re.escape, each)) for each in words if each) or "(?!)"
    return re.compile(f"(?:(?<!{_WORD})|(?!{_WORD}))(?:{spelled})(?:(?!{_WORD})|(?<!{_WORD}))", re.IGNORECASE)
