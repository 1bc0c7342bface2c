"""Takes planted instructions out of what a model is about to read."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

from apps.agents.authority import Authority
from apps.agents.profile import Profile
from apps.checks.findings import Finding, mask
from apps.inbox.kinds import ItemKind
from apps.inbox.services import raise_item
from apps.turns.gates import ACTING, Stamp, screened

DEFUSED = ItemKind("defused_passage", title="A planted instruction was taken out of what an agent read")

# No instruction fits in less.
_SHORTEST = 8
_BETWEEN = "\n\n"


def defused(value: Any, profile: Profile) -> tuple[Any, Stamp]:
    """Any JSON value, with each text in it screened. If the screen fails where it enforces, no text is left."""
    texts = list(dict.fromkeys(_texts(value))) if profile.mode("firewalls") != "off" else []
    whole = screened(_BETWEEN.join(texts), profile, "firewalls")
    stamp = whole.stamps["firewalls"]
    if stamp["result"] in ("clean", "off"):
        return value, stamp
    if whole.withheld_by:
        return _replaced(value, dict.fromkeys(texts, "[withheld]")), stamp
    if stamp["mode"] not in ACTING:
        return value, stamp
    starts = [0, *accumulate(len(text) + len(_BETWEEN) for text in texts)]
    inside = defaultdict[str, list[Finding]](list)
    for each in whole.masks:
        # An instruction may be spread over several cells.
        for index in range(bisect_right(starts, each.start) - 1, bisect_left(starts, each.end)):
            inside[texts[index]].append(
                replace(each, start=max(each.start - starts[index], 0), end=each.end - starts[index])
            )
    return _replaced(value, {text: mask(text, found) for text, found in inside.items()}), stamp


def report_defused(authority: Authority, turn: str, where: str) -> None:
    facts = [f"It was in {where}. Find the text in the turn's step, and remove it at its source."]
    subject = f"agent:{authority.agent['name']}"
    raise_item(DEFUSED.name, subject=subject, owner_id=authority.owner_id, facts=facts, turn=turn)


def _texts(value: Any) -> Iterator[str]:
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, str):
            if len(each) >= _SHORTEST:
                yield each
        elif isinstance(each, list | tuple | dict):
            yield from _texts(each)


def _replaced(value: Any, texts: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(each, texts) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_replaced(each, texts) for each in value]
    return texts.get(value, value) if isinstance(value, str) else value
