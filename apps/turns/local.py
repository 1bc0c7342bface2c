"""Makes modules of local models. A key is what a binding calls the module."""

from functools import partial

from apps.checks import scored
from apps.checks.scene import Module
from apps.llm.local import classifier


def toxicity_model(model: str) -> Module:
    return partial(scored.toxic_sentences, classifier(model, ("toxic", "toxicity")).score)


def entailment_model(model: str) -> Module:
    return partial(scored.unentailed_claims, classifier(model, ("entailment",)).score_pair)


FOR_TOXICITY = {"toxicity_model": toxicity_model}
FOR_SUPPORT = {"entailment_model": entailment_model}
