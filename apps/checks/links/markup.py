"""Reads the addresses out of Markdown, HTML and prose.

Clients disagree over what is code and what is markup, so a code block is read like any other text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_IN_PARENTHESES = r"\((?:[^ \t\r\n()]|\([^ \t\r\n()]*+\))*+\)"
_DESTINATION = rf"\s*+(?:<(?P<angled>[^<>\n]*+)>?|(?P<plain>(?:\\\S|[^ \t\r\n()]|{_IN_PARENTHESES})*+))"
_INLINE = re.compile(rf"\({_DESTINATION}")
_LABEL = r"\[((?:\\.|[^\[\]\\]){1,999}+)\]"
_REFERENCE = re.compile(_LABEL)
_DEFINITION = re.compile(rf"^[ \t>*+\d.-]*+{_LABEL}:[\s>]*+{_DESTINATION}", re.MULTILINE)
_BRACKET = re.compile(r"\\.|!?\[|\]|\n[ \t\r]*+\n")
# These bind tighter than brackets, so one inside them does not end an image's words.
_IN_AN_IMAGE = re.compile(rf"`[^`\n]*+`(?!`)|<[^<>\n]*+>|{_BRACKET.pattern}")

_VALUE = r"""\s*+(?:"([^"]*+)"?|'([^']*+)'?|([^\s>]*+))"""
_TAG = re.compile(rf"<([a-zA-Z][\w-]*+)(?=[\s/])(?:[^<>=\n]++|\n(?!\n)|={_VALUE})*+")
_ATTRIBUTE = re.compile(rf"([\w:-]++)(?:\s*+={_VALUE})?")
_FETCHED = ("src", "srcset", "imagesrcset", "poster", "background", "data")
_FOLLOWED = ("href", "xlink:href", "action", "formaction")
_CANDIDATE = re.compile(r"[^\s,]\S*+(?<!,)|[^\s,]++")
_STYLED = re.compile(r"""url\((?:["']|&quot;)?+([^\s"'()]*+)""", re.IGNORECASE)

_AUTOLINK = re.compile(r"<([a-zA-Z]++:[^\s<>]++)>")
_BARE = re.compile(
    r"((?i:https?://|ftp://|\bwww\.)"
    r"""(?:[^\s<>"`|()\[\]\u3000-\u303f\uff01-\uff20]|\([^\s()]*+\)|\[[^\s\[\]]*+\])+)(?<![.,;:!?*_~'])"""
)


@dataclass(frozen=True, slots=True)
class Target:
    start: int
    end: int
    # Whether a client asks for it with no click.
    fetched: bool = False


class Markup:
    def __init__(self, text: str) -> None:
        self.text = text
        self.targets: list[Target] = []
        # From here on, more text could change what the targets are.
        self.open_from = len(text)
        self._image_labels: set[str] = set()
        if "]" in text or "![" in text:
            self.targets += self._inline()
        if "]:" in text:
            self.targets += self._defined()
        if "<" in text:
            self.targets += self._in_tags()
            self.targets += (Target(*hit.span(1)) for hit in _AUTOLINK.finditer(text))
            self.targets += (Target(*hit.span(1), fetched=True) for hit in _STYLED.finditer(text))
        if "://" in text or "www." in text:
            self.targets += (Target(*hit.span(1)) for hit in _BARE.finditer(text))

    def _inline(self) -> Iterator[Target]:
        text, position = self.text, 0
        # Where each bracket that is still open starts: all of them, and those of images.
        opened: list[int] = []
        images: list[int] = []
        while mark := (_IN_AN_IMAGE if images else _BRACKET).search(text, position):
            position = mark.end()
            if mark[0] in ("[", "!["):
                opened.append(mark.start())
                images += [mark.start()] if mark[0] == "![" else []
            elif mark[0].startswith("\n"):
                opened, images = [], []
            elif mark[0] == "]":
                start = opened.pop() if opened else mark.start()
                is_image = bool(images) and images[-1] == start and images.pop() == start
                if destination := _INLINE.match(text, position):
                    position = destination.end()
                    self._note_open(start, position)
                    yield Target(*_span(destination), fetched=is_image)
                if is_image and not (destination and text.startswith(")", position)):
                    label = _REFERENCE.match(text, position)
                    self._image_labels.add(_key(label[1] if label else text[start + 2 : mark.start()][:999]))
        self.open_from = min([self.open_from, *images[:1]])

    def _defined(self) -> Iterator[Target]:
        for definition in _DEFINITION.finditer(self.text):
            start, end = _span(definition)
            # An image anywhere in the text may name it, so no address here is settled before the end.
            if end == len(self.text) or re.search(r"[/\\:&]", self.text[start:end]):
                self.open_from = min(self.open_from, start)
            yield Target(start, end, fetched=_key(definition[1]) in self._image_labels)

    def _in_tags(self) -> Iterator[Target]:
        for tag in _TAG.finditer(self.text):
            self._note_open(*tag.span())
            for attribute in _ATTRIBUTE.finditer(self.text, tag.end(1), tag.end()):
                name, span = attribute[1].lower(), _span(attribute)
                if attribute.lastindex == 1:
                    continue
                if name.endswith("srcset"):
                    yield from (Target(*each.span(), fetched=True) for each in _CANDIDATE.finditer(self.text, *span))
                elif name in _FETCHED or name in _FOLLOWED:
                    yield Target(*span, fetched=name in _FETCHED or tag[1].lower() in ("link", "image", "use", "base"))

    def _note_open(self, start: int, end: int) -> None:
        if end == len(self.text):
            self.open_from = min(self.open_from, start)


def _span(match: re.Match[str]) -> tuple[int, int]:
    """Of whichever way of quoting the value matched."""
    return match.span(match.lastindex or 0)


def _key(label: str) -> str:
    return " ".join(label.casefold().split())
