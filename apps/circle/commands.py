"""The commands that pages offer to copy. An admin gets `assay`, and an owner, who may have no shell, gets REST."""

import json
import shlex
from typing import Any

import yaml
from django.conf import settings

from apps.core.principal import Principal

CONNECT = "export DATABASE_URL='postgresql://USER:PASSWORD@HOST/DATABASE'\nassay connect shop --url-env DATABASE_URL"


def define(principal: Principal, definition: dict[str, Any]) -> str:
    text = yaml.safe_dump(definition, sort_keys=False, default_flow_style=None, allow_unicode=True)
    if not principal.is_admin:
        return _call("POST", "definitions", {"text": text})
    file = f"{definition['kind']}.yaml"
    return f"cat > {file} <<'END'\n{text}END\nassay apply {file} --sign"


def grant(agent: str, product: str) -> str:
    return _call("PUT", f"agents/{agent}/products/{product}")


def create_key(principal: Principal, agent: str) -> str:
    return f"assay key create --agent {agent}" if principal.is_admin else _call("POST", "keys", {"agent": agent})


def first_turn() -> str:
    body = {"question": "How many orders did we take?", "answer": "We took 1,200 orders."}
    return _call("POST", "check", body, key="AGENT_KEY")


def prepare(action: str, request: dict[str, Any]) -> str:
    return _call("POST", f"actions/{action}/invocations", request, key="AGENT_KEY")


def confirm() -> str:
    return _call("POST", "invocations/INVOCATION/confirm", {"hash": "HASH"}, key="AGENT_KEY")


def verify(turn: str, fingerprint: str) -> str:
    return f"assay verify assay-turn-{turn}.json \\\n  --fingerprint {fingerprint}"


def _call(method: str, path: str, body: dict[str, Any] | None = None, key: str = "ASSAY_KEY") -> str:
    lines = [f"curl -X {method} {settings.ASSAY_URL}/api/v1/{path}", f'-H "Authorization: Bearer ${key}"']
    if body:
        lines += ["-H 'Content-Type: application/json'", f"-d {shlex.quote(json.dumps(body))}"]
    return " \\\n  ".join(lines)
