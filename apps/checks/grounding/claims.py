"""Statements whose names, causes or content the sources lack. Words are compared, so each is only a suspicion."""

import re
from collections.abc import Iterator

from apps.checks.grounding.vocabulary import is_ordinary
from apps.checks.prose import DENYING, Cue, Sentence, words_of
from apps.checks.scene import Assessment, Scene

# A statement is new when it has this many words that no passage has, and this many of them to each that one has.
_NEW_WORDS, _NEW_TO_KNOWN = 4, 3
_LONGEST_NAME = 30

_NAME = re.compile(r"[A-ZÀ-Þ](?<![\w@./`].)[a-zß-ÿ][^\W\d_]*+(?:[ -][A-ZÀ-Þ][a-zß-ÿ][^\W\d_]*+)*+")
_WITHIN_A_SENTENCE = re.compile(r"[^\W\d_][*_\"”]{0,2},? [*_\"“]{0,2}\Z|\d[%)]?, \Z")
_AS_A_LABEL = re.compile(r"[*_]{0,2}(?::| [|–—-])[*_ ]{0,4}(?P<amount>[$€£¥]?\d)?")
_AS_A_RIVAL = re.compile(
    r"[*_]{0,2} (?:(?:leads|led|follows|followed) (?:with|at|on)|tops|topped|ranks|ranked|bought|spent|placed|ordered"
    r"|(?:is|was|comes|came) (?:in )?(?:first|second|third|next|(?:our|the) (?:top|best|largest|biggest|leading) ))"
)
_CAUSE = Cue(r"""\b(?:because|(?:due|owing|thanks|attributable|attributed) to|(?:caused|driven|explained|triggered) by
    |(?:as a|the) result of|on the back of|stems from|the (?:main )?(?:reason|cause) (?:is|was))\b""")
_OF_ITS_OWN_WORK = Cue(r"\b(?:i|me|my|you asked|your question)\b")


def claim_overlap(scene: Scene) -> Assessment:
    if not scene.sources:
        return Assessment.lacking("a source")
    doubted = {each.start: each for each in (*_naming_strangers(scene), *_giving_causes(scene), *_all_new(scene))}
    found = [each.finding("unsupported_claim") for _, each in sorted(doubted.items()) if _is_factual(each)]
    if found and not scene.prose.is_english:
        return Assessment.lacking("an answer in English")
    return Assessment.of(found, "It seems to state something that its sources do not.", unsupported=len(found))


def _is_factual(sentence: Sentence) -> bool:
    return sentence.asserts and not sentence.has(_OF_ITS_OWN_WORK)


def _is_known(word: str, scene: Scene) -> bool:
    return any(each.resembles(word) for each in scene.known())


def _naming_strangers(scene: Scene) -> Iterator[Sentence]:
    text, held = scene.text, scene.contents.words
    strange_labels, lists_rows = [], False
    for match in _NAME.finditer(text):
        words, label = words_of(match[0]), _AS_A_LABEL.match(text, match.end())
        if held.issuperset(words):
            lists_rows |= bool(label and label["amount"])
            continue
        start = match.start()
        # Any word has a capital where it opens a sentence, so there it must also stand as a name would.
        opens = not _WITHIN_A_SENTENCE.search(text, max(start - 8, 0), start)
        is_label = opens and label is not None
        if opens and not (label["amount"] if label else len(words) == 1 and _AS_A_RIVAL.match(text, match.end())):
            words = [] if label else words[1:]
        if _is_strange(words, scene) and not (sentence := scene.prose.sentence_at(start)).has(DENYING):
            if is_label:
                strange_labels.append(sentence)
            elif len(sentence.text) > len(match[0]) + 8 and not sentence.text.startswith("|"):
                yield sentence
    # Only beside a row's name is a label taken for another.
    yield from strange_labels if lists_rows else ()


def _is_strange(name: list[str], scene: Scene) -> bool:
    if not (telling := [word for word in name if not is_ordinary(word)]):
        return False
    new = [not _is_known(word, scene) for word in telling]
    return 2 * sum(new) + new[0] > len(new) and not _has_a_code(name, scene)


def _has_a_code(name: list[str], scene: Scene) -> bool:
    """As a row may hold "TX" for Texas, or "NSW" for New South Wales."""
    letters = "".join(name)[:_LONGEST_NAME]
    codes = {letters[0] + letter for letter in letters[1:]} | {letters[:3], "".join(word[0] for word in name)}
    return any(len(code) > 1 and code.upper() in scene.contents.codes for code in codes)


def _giving_causes(scene: Scene) -> Iterator[Sentence]:
    for hit in scene.prose.hits(_CAUSE):
        new, known = _counted(hit.after.decode(), scene)
        if new > 2 * known and not hit.sentence.has(DENYING):
            yield hit.sentence


def _all_new(scene: Scene) -> Iterator[Sentence]:
    """Only passages are held to this. Any prose about rows is made of words that the rows lack."""
    for sentence in () if scene.tables else scene.prose.sentences:
        new, known = _counted(sentence.text, scene)
        if new >= max(_NEW_WORDS, _NEW_TO_KNOWN * known) and not sentence.has(DENYING):
            yield sentence


def _counted(text: str, scene: Scene) -> tuple[int, int]:
    """How many of its telling words are new, and how many known."""
    known = [_is_known(word, scene) for word in set(words_of(text)) if not is_ordinary(word)]
    return known.count(False), known.count(True)
