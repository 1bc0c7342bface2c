"""Takes planted instructions out of what a model is about to read."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

from apps.agents.authority import Authority
from apps.agents.profile import Profile
from apps.checks.findings import Finding, mask
from apps.inbox.kinds import ItemKind
from apps.inbox.services import raise_item
from apps.turns.gates import Stamp, screened

DEFUSED = ItemKind("defused_passage", title="A planted instruction was taken out of what an agent read")

# No finding runs across a blank line, so all the texts can be screened in one go.
_BETWEEN = "\n\n"
# A number, a date or one short name, which no instruction fits in. Most of a result is these.
_INERT = re.compile(r"[A-Za-z0-9_.]{0,15}|[-+0-9.:T]+").fullmatch
_WITHHELD = "[withheld]"
_SEQUENCES = (list, tuple)


def defused(value: Any, profile: Profile) -> tuple[Any, Stamp]:
    """Any JSON value, with each text in it screened. If the screen fails where it enforces, only field names remain."""
    every = dict.fromkeys(_texts([value])) if profile.mode("firewalls") != "off" else {}
    texts = [text for text in every if not _INERT(text)]
    review = screened(_BETWEEN.join(texts), profile, "firewalls")
    stamp = review.stamps["firewalls"]
    if review.withheld_by:
        return _rewritten(value, lambda _: _WITHHELD, lambda key: key if key.isidentifier() else _WITHHELD), stamp
    if not review.masks:
        return value, stamp
    starts = [0, *accumulate(len(text) + len(_BETWEEN) for text in texts)]
    inside = defaultdict[str, list[Finding]](list)
    for each in review.masks:
        index = bisect_right(starts, each.start) - 1
        inside[texts[index]].append(replace(each, start=each.start - starts[index], end=each.end - starts[index]))
    masked = {text: mask(text, found) for text, found in inside.items()}

    def safe(text: str) -> str:
        return masked.get(text, text)

    return _rewritten(value, safe, safe), stamp


def report_defused(authority: Authority, turn: str, where: str) -> None:
    facts = [f"It was in {where}. Remove it at its source."]
    subject = f"agent:{authority.agent['name']}"
    raise_item(DEFUSED.name, subject=subject, owner_id=authority.owner_id, facts=facts, turn=turn)


def _texts(values: Iterable[Any]) -> Iterator[str]:
    """Keys too, since those of a JSON cell are data."""
    for each in values:
        if isinstance(each, str):
            yield each
        elif isinstance(each, _SEQUENCES):
            yield from _texts(each)
        elif isinstance(each, dict):
            yield from _texts([*each, *each.values()])


def _rewritten(value: Any, text: Callable[[str], str], key: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key(name): _rewritten(each, text, key) for name, each in value.items()}
    if isinstance(value, _SEQUENCES):
        return [_rewritten(each, text, key) for each in value]
    return text(value) if isinstance(value, str) else value
