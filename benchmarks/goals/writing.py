"""An action that performs on confirmation, for the web process to be timed on."""

from collections.abc import Callable
from itertools import count

import yaml

from apps.actions.workbench import read_access
from apps.agents.services import ACTIONS, grant
from apps.core.principal import Principal
from apps.demo.walkthrough import ACTION, ACTION_FILE, AGENT
from apps.trust.documents import read_documents
from apps.trust.services import apply
from benchmarks.clients import Call
from benchmarks.failure import require
from benchmarks.stage import Stage
from tests.support.services import execute


def writer(stage: Stage, post: Call) -> Callable[[], None]:
    """Each call of the result prepares, confirms and performs one change of price."""
    operator, numbers = Principal.operator("benchmarks"), count()
    definition = yaml.safe_load(ACTION_FILE.read_text()) | {"role": "price_editor", "posture": "enforce"}
    documents = read_documents(ACTION_FILE.name, yaml.safe_dump(definition).encode())
    apply(operator, documents)
    execute(stage.warehouse, read_access(operator, ACTION).script)
    apply(operator, documents, sign=True)
    grant(operator, AGENT, ACTIONS, ACTION)

    def write() -> None:
        change = {"key": {"item_id": 1}, "values": {"list_price": f"19.{next(numbers) % 90 + 10}"}}
        prepared = post(f"actions/{ACTION}/invocations", change)
        state = post(f"invocations/{prepared['invocation']}/confirm", {"hash": prepared["hash"]})["state"]
        require(state == "performed", f"The write was {state}, and not performed.")

    return write
