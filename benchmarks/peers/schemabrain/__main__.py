"""Answers requests with SchemaBrain's get_metric tool, with the audit row and the event that its server writes."""

import os
import sys
from pathlib import Path
from typing import Any

from schemabrain.audit.writer import AuditWriter
from schemabrain.cli import main
from schemabrain.core.source_id import make_source_id
from schemabrain.core.store import SQLiteStore
from schemabrain.enrichment.embeddings import FakeEmbedder
from schemabrain.mcp.metric_executor import EngineMetricExecutor
from schemabrain.mcp.server import build_server
from schemabrain.mcp.shapes import MetricFilterArg
from schemabrain.observability import JsonlEventBus
from sqlalchemy import NullPool, QueuePool, create_engine

from benchmarks.peers.script import answer
from benchmarks.stopwatch import Request

STORE = Path("schemabrain.db")
URL = os.environ["SOURCE_URL"] = os.environ["WAREHOUSE_URL"].replace("postgresql:", "postgresql+psycopg:")

for command in (["index", "--no-enrich", "--quiet"], ["apply", str(Path(__file__).parent)]):
    if status := main([*command, "--url-env", "SOURCE_URL", "--store-path", str(STORE)]):
        sys.exit(status)

# `schemabrain serve` connects afresh for each call. It is also measured keeping its connection, as Assay does.
pool = QueuePool if os.environ["KEEP_CONNECTION"] else NullPool
engine = create_engine(URL, poolclass=pool, connect_args={"options": "-c default_transaction_read_only=on"})
server = build_server(
    store=SQLiteStore(STORE),
    source_connection_id=make_source_id(URL),
    # get_metric embeds nothing, and the real embedder downloads a model.
    embedder=FakeEmbedder(dimension=1),
    metric_executor=EngineMetricExecutor(engine),
    event_bus=JsonlEventBus(Path("events.jsonl")),
    audit_writer=AuditWriter(STORE),
)
# The tool's own function, below the MCP layer: Assay's side of this comparison has no door either.
get_metric = server._tool_manager.get_tool("get_metric").fn


def translate(request: Request) -> dict[str, Any]:
    (name,) = request["metrics"]
    filters = [
        MetricFilterArg(column=each["attribute"], op=each["op"], value=each.get("value")) for each in request["filters"]
    ]
    return {"name": name, "group_by": tuple(request["dimensions"]), "filters": tuple(filters)}


def read(arguments: dict[str, Any]) -> list[tuple[Any, ...]]:
    reply = get_metric(**arguments)
    if reply.status != "success":
        sys.exit(f"get_metric failed: {reply}")
    return [tuple(row.values()) for row in reply.data.rows]


answer(translate, read)
