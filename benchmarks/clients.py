"""Keep-alive clients for the two doors. Each call returns the reply's `data`, or stops the run."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from benchmarks.failure import Failure, require

# From a path or a tool's name, and its arguments.
Call = Callable[[str, dict[str, Any]], Any]


@contextmanager
def rest(url: str, key: str) -> Iterator[Call]:
    def call(path: str, arguments: dict[str, Any]) -> Any:
        try:
            response = client.post(path, json=arguments)
        except httpx2.TransportError as error:
            raise Failure(f"POST {path} got no reply: {error!r}") from None
        require(response.is_success, f"POST {path} failed with {response.status_code}: {response.text}")
        return _data(path, response.json())

    with httpx2.Client(base_url=f"{url}/api/v1/", **_options(key)) as client:
        yield call


@contextmanager
def mcp(url: str, key: str) -> Iterator[Call]:
    with start_blocking_portal() as portal:
        opened = portal.wrap_async_context_manager(_open_client(url, key))
        client = opened.__enter__()
        try:
            yield lambda tool, arguments: _data(tool, portal.call(client.call_tool, tool, arguments).structured_content)
        finally:
            # A failure is kept out of the client, whose task groups would bury its message in exception groups.
            opened.__exit__(None, None, None)


@asynccontextmanager
async def _open_client(url: str, key: str) -> AsyncIterator[Client]:
    async with (
        httpx2.AsyncClient(**_options(key)) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
    ):
        yield client


def _options(key: str) -> dict[str, Any]:
    # Uvicorn drops a connection that has been idle for 5 seconds. Letting go sooner avoids a race with that.
    limits = httpx2.Limits(keepalive_expiry=4)
    return {"headers": {"Authorization": f"Bearer {key}"}, "limits": limits, "timeout": 60, "trust_env": False}


def _data(name: str, envelope: dict[str, Any]) -> Any:
    require(envelope["status"] == "success", f"{name} failed: {envelope}")
    return envelope["data"]
