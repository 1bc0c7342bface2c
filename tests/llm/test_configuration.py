"""Configuring a model."""

import pytest

from apps.core.refusal import Refusal
from apps.evidence.models import Record
from apps.evidence.selectors import verified_statement
from apps.llm.models import LanguageModel
from apps.llm.selectors import Model, configured_models, model_named
from tests.support.browser import signed_in, words
from tests.support.cast import define

MAIN = {
    "kind": "model",
    "name": "main",
    "model": "claude-haiku-4-5",
    "key_env": "ANTHROPIC_API_KEY",
    "base_url": None,
    "judge": True,
}
PAGE = "/admin/llm/languagemodel/"


def saves():
    changes = map(verified_statement, Record.objects.filter(kind="change").values_list("id", flat=True))
    return [change for change in changes if change["action"] == "model.save"]


def test_a_model_is_applied_recorded_once_and_listed_without_its_key(people, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-test-0123456789")
    define(MAIN, sign=True)
    define(MAIN)
    listed = people.admin.get("/models")
    assert listed.data == {"models": [{key: value for key, value in MAIN.items() if key != "kind"}]}
    assert [change["subject"] for change in saves()] == ["model:main"]
    assert "sk-test" not in f"{listed}{saves()}{signed_in('admin').get(PAGE).text}"


def test_only_an_admin_configures_or_lists_models(people):
    with pytest.raises(Refusal, match="Only an admin"):
        define(MAIN, principal=people.users["owner"].principal)
    assert (people.owner.get("/models").http, configured_models()) == (403, [])


def test_anthropic_s_key_is_the_default_only_at_anthropic_s_address(store):
    define({**MAIN, "key_env": None}, {**MAIN, "name": "local", "key_env": None, "base_url": "http://127.0.0.1:8080/"})
    assert model_named("main").key_env == "ANTHROPIC_API_KEY"
    assert model_named("local") == Model("local", "claude-haiku-4-5", None, "http://127.0.0.1:8080")
    with pytest.raises(Refusal, match="Did you mean main"):
        model_named("mian")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"key_env": "ASSAY_SECRET_KEY"}, "Assay's own"),
        ({"key_env": "SHOP_URL"}, "connection string"),
        ({"key_env": "SHOP_DSN"}, "connection string"),
        ({"key_env": "sk-ant-hunter2"}, "not the key itself"),
        ({"base_url": "https://li:hunter2@example.com"}, "no login"),
        ({"base_url": "https://example.com/?key=hunter2"}, "no login"),
        ({"base_url": "http://127.0.0.1:8080/v1"}, "before /v1"),
        ({"base_url": "ftp://example.com"}, "base_url"),
    ],
)
def test_a_configuration_that_would_leak_a_secret_or_cannot_work_is_refused(store, monkeypatch, change, said):
    monkeypatch.setenv("SHOP_URL", "postgresql://li:hunter2@db/shop")
    monkeypatch.setenv("SHOP_DSN", "host=db password=hunter2")
    with pytest.raises(Refusal, match=said) as raised:
        define({**MAIN, **change})
    assert ("hunter2" in raised.value.message, configured_models()) == (False, [])


def test_the_page_adds_and_changes_a_model_through_the_service(people):
    admin = signed_in("admin")
    assert "own settings" in words(admin.post(f"{PAGE}add/", {"name": "main", "model": "a", "key_env": "ASSAY_URL"}))
    admin.post(f"{PAGE}add/", {"name": "main", "model": "first"})
    change = f"{PAGE}{LanguageModel.objects.get().pk}/change/"
    assert 'value="first"' in admin.get(change).text
    admin.post(change, {"model": "second"})
    assert (model_named("main").model, [each["actor"] for each in saves()]) == ("second", ["user:admin"] * 2)
