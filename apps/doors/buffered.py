"""Runs a WSGI app for calls whose body and reply are each held whole."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from a2wsgi.wsgi import build_environ
from starlette.types import Message, Receive, Send


@dataclass(frozen=True)
class BufferedWsgi:
    """Changes thread once each way. A streaming bridge does so for the body, the headers and each chunk, which costs
    a governed read a fifth of its time."""

    app: Callable[..., Any]
    threads: Executor

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        # The edge hands over the body in one message.
        body: Any = BytesIO((await receive())["body"])
        start: Message = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            start["status"] = int(status[:3])
            start["headers"] = [(name.lower().encode(), value.encode("latin-1")) for name, value in headers]

        def run() -> bytes:
            with closing(self.app(build_environ(scope, body), start_response)) as response:
                return b"".join(response)

        content = await asyncio.get_running_loop().run_in_executor(self.threads, run)
        await send(start)
        await send({"type": "http.response.body", "body": content})
