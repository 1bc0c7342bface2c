"""What the peers' scripts share. It runs in their environments, so it may import no third-party package."""

import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from benchmarks.stopwatch import Request, timed

_OPERATORS = {"eq": "=", "ne": "<>", "gte": ">=", "lt": "<", "in": "IN"}


def answer(translate: Callable[[Request], Any], work: Callable[[Any], Any]) -> None:
    """Times `work` on each batch that arrives. Putting a request into the peer's own terms is not timed."""
    with Connection(int(sys.argv[-1])) as pipe, suppress(EOFError):
        while True:
            pipe.send(timed(work, [translate(request) for request in pipe.recv()]))


def predicate(column: str, op: str, value: str | list[str]) -> str:
    literal = f"({', '.join(map(repr, value))})" if isinstance(value, list) else repr(value)
    return f"{column} {_OPERATORS[op]} {literal}"
