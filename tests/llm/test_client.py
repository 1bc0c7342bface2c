"""Asking a model, through the real SDK."""

import logging
import traceback
from dataclasses import replace

import pytest
from pydantic import BaseModel

from apps.core.refusal import Refusal
from apps.llm import client
from apps.llm.selectors import Model
from tests.support.model_server import HANG_UP, SILENCE, Response, answer, error, message, model_server

KEY = "sk-test-0123456789"


class Capital(BaseModel):
    city: str


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    monkeypatch.setattr(client, "PAUSES", (0, 0))
    with model_server() as server:
        server.says(answer(city="Lisbon"))
        yield server


def ask(server, **changes):
    model = replace(Model("main", "small", "MODEL_KEY", server.url), **changes)
    return client.ask(model, Capital, instructions="Name the capital.", question="Portugal", max_tokens=100)


def test_the_answer_is_typed_and_the_request_holds_the_key_and_the_schema(server):
    assert ask(server) == Capital(city="Lisbon")
    (request,) = server.requests
    assert (request.path, request.body["model"], request.question) == ("/v1/messages", "small", "Portugal")
    assert KEY in str(request.headers)
    assert request.body["output_config"]["format"]["schema"]["required"] == ["city"]


def test_a_server_that_enforces_no_schema_is_told_it_and_may_think_and_use_a_code_fence(server):
    server.says(message({"type": "thinking", "thinking": "{hm}", "signature": ""}, '```json\n{"city": "Lisbon"}\n```'))
    assert ask(server, key_env=None).city == "Lisbon"
    assert '"city"' in server.requests[0].body["system"]


@pytest.mark.parametrize(
    ("response", "code", "calls"),
    [
        (error(401, "authentication_error", f"Bad key {KEY}"), "model_key_rejected", 1),
        (error(400, "invalid_request_error", f"No credit on {KEY}"), "model_rejected", 1),
        (error(404, "not_found_error"), "model_not_found", 1),
        (Response({}, 307, {"Location": "/elsewhere"}), "model_not_found", 1),
        (error(429, "rate_limit_error"), "model_overloaded", 3),
        (error(529, "overloaded_error"), "model_overloaded", 3),
        (HANG_UP, "model_unreachable", 1),
        (message(stop_reason="refusal"), "model_refused", 1),
        (message('{"city": "Lis', stop_reason="max_tokens"), "model_cut_off", 1),
        (message("Lisbon, of course."), "model_nonsense", 1),
        (answer(town="Lisbon"), "model_nonsense", 1),
        (answer(city="x" * 10_000), "model_nonsense", 1),
        (Response(b"<html>\xff"), "model_nonsense", 1),
        (Response({"content": None}), "model_nonsense", 1),
    ],
)
def test_each_failure_is_a_named_refusal_that_never_holds_the_key(server, caplog, response, code, calls):
    caplog.set_level(logging.DEBUG)
    server.says(response)
    with pytest.raises(Refusal, match="The model main") as raised:
        ask(server)
    assert (raised.value.code, len(server.requests)) == (code, calls)
    assert KEY not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_a_passing_overload_is_waited_out(server):
    server.says(error(529, "overloaded_error"), answer(city="Lisbon"))
    assert ask(server).city == "Lisbon"


def test_a_silent_model_times_out_and_is_not_asked_twice(server, monkeypatch):
    monkeypatch.setattr(client, "ANSWER_SECONDS", 0.3)
    server.says(SILENCE)
    with pytest.raises(Refusal, match="did not answer in time"):
        ask(server)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("value", "code"),
    [("", "model_key_missing"), ("two\nlines", "model_key_missing"), ("postgresql://li:pw@db/x", "invalid_key_env")],
)
def test_without_a_usable_key_nothing_is_sent(server, monkeypatch, value, code):
    monkeypatch.setenv("MODEL_KEY", value)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "ambient")
    with pytest.raises(Refusal, match="MODEL_KEY") as raised:
        ask(server)
    assert (raised.value.code, server.requests) == (code, [])


@pytest.mark.parametrize("key_env", ["MODEL_KEY", None])
def test_no_ambient_variable_redirects_a_call_or_adds_to_it(server, monkeypatch, key_env):
    monkeypatch.setattr(client, "ANTHROPIC_URL", server.url)
    ask(server, base_url=None, key_env=key_env)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{server.url}/ambient")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: ambient\nAuthorization: Bearer ambient")
    for name in ("API_KEY", "AUTH_TOKEN", "PROFILE", "WORKSPACE_ID"):
        monkeypatch.setenv(f"ANTHROPIC_{name}", "ambient")
    ask(server, base_url=None, key_env=key_env)
    assert server.requests[1] == server.requests[0]
