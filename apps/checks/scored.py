"""The modules that ask a model for a score. Each is handed the function that gives it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from apps.checks import grounding, guards, toxicity
from apps.checks.grounding.vocabulary import is_ordinary
from apps.checks.prose import Prose, Sentence, words_of
from apps.checks.scene import Assessment, Scene
from apps.checks.sources import Passage

LIKELY = 0.5
# Each costs up to PREMISES_TRIED passes of the model.
MOST_CLAIMS = 100
PREMISES_TRIED = 3
_LONGEST_PART = 400
_FEWEST_WORDS = 4


def toxic_sentences(score: Callable[[str], float], scene: Scene) -> Assessment:
    """The model reads only what the lexicon has passed."""
    if (found := guards.toxic_language(scene)).findings or "toxicity" in scene.allowed:
        return found
    asked = {text for text in {each.text for each in scene.prose.sentences} if toxicity.could_offend(text)}
    toxic = {text for text in asked if score(text) >= LIKELY}
    findings = [each.finding("toxicity", certain=True) for each in scene.prose.sentences if each.text in toxic]
    return Assessment.of(findings, "This holds abuse.", scored=len(asked))


def unentailed_claims(score: Callable[[str, str], float], scene: Scene) -> Assessment:
    """A model of this kind cannot read rows, so what is said of those is left to the default module."""
    if not (passages := [each for each in scene.sources if isinstance(each, Passage)]):
        return grounding.claim_overlap(scene)
    if not scene.prose.is_english:
        return Assessment.lacking("an answer in English")
    claims = list(filter(_is_claim, scene.prose.sentences))
    if len(claims) > MOST_CLAIMS:
        return grounding.claim_overlap(scene)
    premises, scored = _Premises(passages), 0
    found = [*grounding.claim_overlap(scene).findings] if scene.tables else []
    for claim in claims:
        if premises.quote(claim.text) or (scene.tables and not premises.cover(claim.text)):
            continue
        scored += 1
        if not any(score(premise, claim.text) >= LIKELY for premise in premises.nearest(claim.text)):
            found.append(claim.finding("unsupported_claim"))
    found = list({each.start: each for each in sorted(found, key=lambda each: each.start)}.values())
    says = "It seems to state something that its sources do not."
    return Assessment.of(found, says, unsupported=len(found), scored=scored)


def _is_claim(sentence: Sentence) -> bool:
    is_prose = not sentence.text.startswith("|") and not sentence.text.endswith(":")
    return is_prose and len(sentence.text.split()) >= _FEWEST_WORDS and sentence.asserts


class _Premises:
    """The passages, in overlapping pieces that are short enough for the model."""

    def __init__(self, passages: list[Passage]) -> None:
        parts = [list(_parts(each.text)) for each in passages]
        self._sentences = {tuple(words_of(part)) for its in parts for part in its}
        # In twos, since a sentence often leans on the one before it.
        self._texts = [" ".join(its[i : i + 2]) for its in parts for i in range(max(len(its) - 1, 1))]
        self._holding: dict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(self._texts):
            for stem in _stems(text):
                self._holding[stem].append(index)

    def quote(self, claim: str) -> bool:
        """Only a whole sentence counts, as part of one may have lost its "not"."""
        return tuple(words_of(claim)) in self._sentences

    def cover(self, claim: str) -> bool:
        stems = _stems(claim)
        return 2 * len(stems & self._holding.keys()) > len(stems)

    def nearest(self, claim: str) -> list[str]:
        """Those that share its rarest words, and then the first ones."""
        weights = Counter[int](dict.fromkeys(range(min(len(self._texts), PREMISES_TRIED)), 0))
        for stem in sorted(_stems(claim) & self._holding.keys()):
            weights.update(dict.fromkeys(self._holding[stem], len(self._texts) // len(self._holding[stem])))
        return [self._texts[index] for index, _ in weights.most_common(PREMISES_TRIED)]


def _parts(text: str) -> Iterator[str]:
    for sentence in Prose(text).sentences:
        for start in range(0, len(sentence.text), _LONGEST_PART):
            yield sentence.text[start : start + _LONGEST_PART]


def _stems(text: str) -> set[str]:
    return {word[:5] for word in words_of(text) if not is_ordinary(word)}
