"""Runs the rules over a text and settles their overlaps."""

from collections.abc import Iterator

import re2

from apps.checks.findings import Finding, apart
from apps.checks.personal import addresses, keys, national_ids, payments, phones
from apps.checks.personal.folding import Folded
from apps.checks.personal.labels import topics_in
from apps.checks.personal.rules import Context

# Where two rules claim the same span, the earlier one names it.
_RULES = (*keys.RULES, *addresses.RULES, *payments.RULES, *national_ids.RULES, *phones.RULES)
_PATTERNS = [re2.compile(rule.pattern.encode()) for rule in _RULES]
_ANY = re2.Set.SearchSet()
for _rule in _RULES:
    _ANY.Add(_rule.pattern)
_ANY.Compile()


def find(text: str) -> list[Finding]:
    """The personal data in `text`, in text order and never overlapping."""
    return apart(list(_claims(Folded(text))))


def _claims(folded: Folded) -> Iterator[Finding]:
    context, topics = Context(folded.text), topics_in(folded.text)
    # With one byte to a code point, RE2's offsets need no conversion, which is most of its cost on a str.
    narrow = folded.text.encode("ascii", "replace")
    for index in sorted(_ANY.Match(narrow) or ()):
        rule = _RULES[index]
        if rule.needs and rule.needs not in topics:
            continue
        candidates = _PATTERNS[index].finditer(narrow)
        while candidate := next(candidates, None):
            start, end = candidate.span()
            if not (span := rule.judge(context, start, end)):
                continue
            yield Finding(rule.category, *folded.original_span(*span))
            if span[1] != end:
                # A greedy candidate may have run on into the next value.
                candidates = _PATTERNS[index].finditer(narrow, span[1])
