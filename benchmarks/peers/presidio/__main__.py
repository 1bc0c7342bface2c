"""Finds personal data with Presidio's recognisers for Assay's categories. It has none for keys."""

import os

import spacy
import tldextract
from presidio_analyzer import AnalyzerEngine, RecognizerRegistry
from presidio_analyzer import predefined_recognizers as known
from presidio_analyzer.nlp_engine import NlpEngine, NoOpNlpEngine, SpacyNlpEngine
from spacy.language import Language
from spacy.tokens import Doc

from benchmarks.peers.script import answer

# Those that it enables for English.
RECOGNISERS = {
    "email": [known.EmailRecognizer()],
    "phone": [known.PhoneRecognizer()],
    "card": [known.CreditCardRecognizer()],
    "iban": [known.IbanRecognizer()],
    "national_id": [
        known.UsSsnRecognizer(),
        known.UsItinRecognizer(),
        known.UsPassportRecognizer(),
        known.NhsRecognizer(),
    ],
    "ip": [known.IpRecognizer()],
}
CATEGORIES = {each.supported_entities[0]: name for name, several in RECOGNISERS.items() for each in several}

# By default it fetches the list of public suffixes. This uses the copy in its package.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)


@Language.component("lower_case_lemmas")
def lower_case_lemmas(document: Doc) -> Doc:
    for token in document:
        token.lemma_ = token.lower_
    return document


def engine() -> NlpEngine:
    """It is fastest with no engine, and most accurate with words to raise its scores by. Neither needs a model."""
    models = [{"lang_code": "en", "model_name": "blank"}]
    if "READ_CONTEXT" not in os.environ:
        return NoOpNlpEngine(models)
    words = SpacyNlpEngine(models)
    words.nlp = {"en": spacy.blank("en")}
    words.nlp["en"].add_pipe("lower_case_lemmas")
    return words


registry = RecognizerRegistry([each for several in RECOGNISERS.values() for each in several])
analyzer = AnalyzerEngine(registry, engine())


def find(text: str) -> list[tuple[str, int, int, float]]:
    return [(CATEGORIES[each.entity_type], each.start, each.end, each.score) for each in analyzer.analyze(text, "en")]


answer(lambda request: request["text"], find)
