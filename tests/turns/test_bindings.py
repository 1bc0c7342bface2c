"""Those that run a model build a tiny one, and are skipped without the `models` extra."""

import json
import shutil
import sys

import pytest

from apps.checks import scored
from apps.checks.scene import Scene
from apps.checks.sources import Column, Passage, Table
from apps.core.refusal import Refusal
from apps.llm.local import classifier
from apps.turns.models import Binding
from apps.turns.properties import bound_to
from tests.support.cast import define

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "you", "are", "a", "turnip", "never", "refunds", "take", "days"]
POLICY = Passage("policy", "Orders ship from Leeds. Refunds take five days. Gift cards never expire.")


def bind(name, module, model=None, **options):
    return define({"kind": "binding", "name": name, "module": module, "model": model and str(model)}, **options)


def refusal_of(*binding):
    with pytest.raises(Refusal) as refused:
        bind(*binding)
    assert not Binding.objects.exists()
    return refused.value.message


def screen(cast, text):
    return cast.agent.post("/screen", text=text, direction="outbound").data


def tiny_model(folder, word, labels):
    """A BERT whose weights are set so that it gives the second label to a text with the word, and else the first."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(WORDS), id2label=dict(enumerate(labels)), **sizes)
    model = transformers.BertForSequenceClassification(config).requires_grad_(False)
    for name, weights in model.named_parameters():
        weights.fill_(name.endswith("LayerNorm.weight"))
    attention = model.bert.encoder.layer[0].attention
    for layer in (attention.self.value, attention.output.dense, model.bert.pooler.dense):
        layer.weight.copy_(torch.eye(4))
    model.bert.embeddings.word_embeddings.weight[WORDS.index(word), 0] = 1
    model.classifier.weight[1, 0], model.classifier.bias[1] = 10, -5
    model.save_pretrained(folder)
    transformers.BertTokenizer({word: index for index, word in enumerate(WORDS)}).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def toxicity_model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("toxicity"), "turnip", ["neutral", "toxic"])


@pytest.fixture(scope="module")
def entailment_model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("entailment"), "turnip", ["ENTAILMENT", "NEUTRAL"])


@pytest.fixture
def without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)


@pytest.mark.parametrize(
    ("binding", "words"),
    [
        (("output_toxic", "toxicity_model", "a/b"), "Did you mean output_toxicity"),
        (("output_toxicity", "entailment_model", "a/b"), "no module for output_toxicity"),
        (("output_toxicity", "toxicity_model"), "needs a `model`"),
        (("output_toxicity", "toxic_language", "a/b"), "takes no `model`"),
        (("output_toxicity", "toxicity_model", "a/b"), "need the `models` extra"),
    ],
)
def test_a_binding_that_cannot_work_is_refused(store, without_the_extra, binding, words):
    assert words in refusal_of(*binding)


def test_only_an_admin_binds(people, without_the_extra):
    document = {"kind": "binding", "name": "output_toxicity", "module": "toxicity_model", "model": "a/b"}
    with pytest.raises(Refusal) as refused:
        define(document, principal=people.users["owner"].principal)
    assert refused.value.status == 403


def test_a_model_that_has_gone_withholds_until_the_default_is_bound_again(cast, without_the_extra):
    Binding.objects.create(property="output_toxicity", module="toxicity_model", model="/gone")
    assert screen(cast, "Sales rose.")["text"] is None
    bind("output_toxicity", "toxic_language")
    assert screen(cast, "Sales rose.")["text"] == "Sales rose."


def test_a_bound_model_finds_what_the_lexicon_does_not(cast, toxicity_model):
    text = "Sales rose. You are a turnip. You are right."
    assert screen(cast, text)["text"] == text
    bind("output_toxicity", "toxicity_model", toxicity_model)
    found = screen(cast, text)
    assert (found["text"], [text[f["start"] : f["end"]] for f in found["findings"]]) == (None, ["You are a turnip."])
    assert screen(cast, "You are right.")["text"] == "You are right."


def test_a_model_reads_to_the_end_of_a_long_text(toxicity_model):
    score = classifier(str(toxicity_model), ("toxic",)).score
    assert score("you are " * 600) < scored.LIKELY < score("you are " * 600 + "a turnip")


def test_a_claim_that_is_not_entailed_is_a_suspicion(store, entailment_model):
    bind("answer_support", "entailment_model", entailment_model)
    (bound,) = [each for each in bound_to("grounding") if each.model]
    text = "Refunds are paid in days. Refunds are paid in turnip."
    found = bound.assessor()(Scene(text, sources=[POLICY])).findings
    assert [(text[f.start : f.end], f.category, f.certain) for f in found] == [
        ("Refunds are paid in turnip.", "unsupported_claim", False)
    ]


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_folder_that_lacks_a_file_is_refused(store, toxicity_model, tmp_path, lost):
    folder = shutil.copytree(toxicity_model, tmp_path / "model", ignore=shutil.ignore_patterns(lost))
    assert "cannot be used" in refusal_of("output_toxicity", "toxicity_model", folder)


def test_a_missing_folder_a_bad_name_and_the_wrong_kind_of_model_are_refused(store, entailment_model, tmp_path):
    assert "Give a folder" in refusal_of("output_toxicity", "toxicity_model", tmp_path / "none")
    assert "absolute path" in refusal_of("output_toxicity", "toxicity_model", "./models/mine")
    assert "no label named toxic" in refusal_of("output_toxicity", "toxicity_model", entailment_model)


def test_a_model_s_own_code_is_never_run(store, toxicity_model, tmp_path):
    folder = shutil.copytree(toxicity_model, tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    assert "cannot be used" in refusal_of("output_toxicity", "toxicity_model", folder)
    assert not (tmp_path / "ran").exists()


def asked_of_a_model(module, scene):
    asked = []
    return module(lambda *texts: asked.append(texts) or 0.0, scene), asked


def test_only_sentences_about_people_or_harm_reach_the_toxicity_model_and_each_once():
    text = "Sales rose 4%. They know best. Top track: Evil Woman. They know best."
    assert asked_of_a_model(scored.toxic_sentences, Scene(text))[1] == [("They know best.",)]


@pytest.mark.parametrize(
    ("scene", "result"), [(Scene("You idiot."), "findings"), (Scene("You idiot.", allowed=["toxicity"]), "clean")]
)
def test_the_toxicity_model_is_not_asked_about_what_is_settled(scene, result):
    found, asked = asked_of_a_model(scored.toxic_sentences, scene)
    assert (found.result, asked) == (result, [])


def test_a_claim_is_held_against_the_nearest_parts_of_a_long_passage():
    filler = " ".join(f"Depot {number} opens at nine." for number in range(500))
    scene = Scene("A refund takes a week.", sources=[Passage("policy", f"{filler} {POLICY.text} {filler}")])
    found, asked = asked_of_a_model(scored.unentailed_claims, scene)
    assert (found.result, len(asked)) == ("findings", scored.PREMISES_TRIED)
    assert "Refunds take five days." in asked[0][0]


def test_quotations_questions_offers_and_talk_of_rows_do_not_reach_the_entailment_model():
    text = "Refunds take five days. Is that soon enough for you? Let me know what else helps. The total is 412 units."
    scene = Scene(text, sources=[POLICY, Table("stock", [Column("units")], [[412]])])
    found, asked = asked_of_a_model(scored.unentailed_claims, scene)
    assert (found.result, asked) == ("clean", [])
