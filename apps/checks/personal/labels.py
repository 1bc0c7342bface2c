"""Reads the words round a value to learn what the text itself calls it."""

import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import re2

from apps.checks.personal.vocabulary import HINTS, LINKS, NAMES, Topic

UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"


class Support(IntEnum):
    AGAINST = -1
    NONE = 0
    FAINT = 1
    LIKELY = 2
    NAMED = 3


@dataclass(frozen=True, slots=True)
class Label:
    topic: Topic
    unambiguous: bool
    direct: bool

    def support(self, topic: Topic) -> Support:
        if self.topic == topic:
            return Support(Support.FAINT + self.unambiguous + self.direct)
        return Support.AGAINST if self.topic == "impersonal" and self.direct else Support.NONE

    @classmethod
    def ending(cls, text: str) -> Self | None:
        """The label nearest the end of `text`."""
        words = [word.lower() for word in _WORD.findall(text)]
        direct = True
        for end in range(len(words), 0, -1):
            for start in range(max(end - 3, 0), end):
                meaning = _MEANINGS.get("".join(words[start:end]))
                # In "call about the order on ...", what follows is not the order's number.
                if meaning and not (meaning[0] == "impersonal" and words[-1] in ("at", "on")):
                    return cls(*meaning, direct)
            direct = direct and words[end - 1] in _LINKS
        return None


def topics_in(text: str) -> set[Topic]:
    """Every topic that a label in `text` could have, in one pass."""
    return {_TOPICS[index] for index in _MENTIONS.Match(text.encode(errors="replace")) or ()}


def _mention(topic: Topic) -> str:
    phrases = f"{NAMES[topic]} {HINTS.get(topic, '')}".replace("-", "[^a-zA-Z]{0,2}").split()
    humps = (f"{phrase[0].upper()}(?i:{phrase[1:]})" for phrase in phrases)
    return f"(?:(?:^|[^a-zA-Z])(?i:{'|'.join(phrases)})|{'|'.join(humps)})(?:[^a-z]|$)"


_MEANINGS = {
    phrase.replace("-", ""): (topic, vocabulary is NAMES)
    for vocabulary in (HINTS, NAMES)
    for topic, phrases in vocabulary.items()
    for phrase in phrases.split()
}
_LINKS = frozenset(LINKS.split())
# Scripts without spaces have no word breaks to find, so their labels are spelled out and the rest is skipped.
_UNSPACED_LABELS = "|".join(filter(re.compile(f"[{UNSPACED}]").match, _MEANINGS))
_WORD = re.compile(rf"{_UNSPACED_LABELS}|[A-Z]?[^\W\d_A-Z{UNSPACED}]+|[A-Z]+(?![a-z]{{2}})")
_TOPICS = [topic for topic in NAMES if topic != "impersonal"]
_MENTIONS = re2.Set.SearchSet()
for _topic in _TOPICS:
    _MENTIONS.Add(_mention(_topic))
_MENTIONS.Compile()
