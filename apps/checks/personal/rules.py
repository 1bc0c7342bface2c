"""A rule is a pattern that proposes candidates cheaply, and a function that judges each in its context."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from apps.checks.personal.findings import Category
from apps.checks.personal.labels import Label, Support, topics_in
from apps.checks.personal.tables import Tables
from apps.checks.personal.vocabulary import Topic

Span = tuple[int, int]

_REACH = 64
_SENTENCE_END = re.compile(r"(?<=[\w)]{4})[.!;] (?![Nn]umber|\Z)|\n\n(?=\S)|。")
_TAG = re.compile(r"[ (-]{1,2}([A-Za-z]{3,9})(?! ?[\w:])")
_JOINED_BEFORE = re.compile(r"(?<=[A-Z\d][-/])|(?<=\d\.)|(?<=[$€£¥₹#_])|(?<=[€£¥₹] )")
_JOINED_AFTER = re.compile(r"[-./]\d|-[A-Z]+\d|%| ?(?:[€£]|USD|EUR|GBP)(?! ?\w*\d)")


class Context:
    """One folded text, and what has been worked out about it so far."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._header_labels: dict[str, Label | None] = {}

    @cached_property
    def topics(self) -> set[Topic]:
        return topics_in(self.text)

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self.text)

    def stands_alone(self, start: int, end: int) -> bool:
        """False for an amount, the decimals of one, or a piece of a longer code."""
        return not (_JOINED_BEFORE.match(self.text, start) or _JOINED_AFTER.match(self.text, end))

    def support(self, topic: Topic, start: int) -> Support:
        """How firmly the value's column header, or the words before it, say that it is a `topic`."""
        label = self._column_label(start) or Label.ending(_SENTENCE_END.split(self.before(start))[-1])
        return label.support(topic) if label else Support.NONE

    def tagged(self, topic: Topic, end: int) -> bool:
        """Whether one word after the value labels it, as in "555 0132 (mobile)"."""
        tag = _TAG.match(self.text, end)
        label = Label.ending(tag[1]) if tag else None
        return label is not None and label.topic == topic

    def before(self, start: int) -> str:
        return self.text[max(start - _REACH, 0) : start]

    def _column_label(self, start: int) -> Label | None:
        if (cell := self._tables.cell(start)) is None:
            return None
        header, lead = cell
        if header not in self._header_labels:
            self._header_labels[header] = Label.ending(header[-_REACH:].partition("(")[0])
        return (Label.ending(lead[-_REACH:]) if lead.strip() else None) or self._header_labels[header]


@dataclass(frozen=True, slots=True)
class Rule:
    category: Category
    # RE2 syntax. It is matched against ASCII, in which any other character reads as "?".
    pattern: str
    # Returns the span to report, which may differ from the candidate's, or None.
    judge: Callable[[Context, int, int], Span | None]
    # A loose pattern matches most figures, so it runs only on text that mentions this topic.
    needs: Topic | None = None
