"""Compiles requests to PostgreSQL with Sidemantic."""

from pathlib import Path
from typing import Any

from sidemantic import SemanticLayer

from benchmarks.peers.script import answer, predicate
from benchmarks.stopwatch import Request

# Its default engine, in Python, compiles these requests faster than its optional one in Rust.
layer = SemanticLayer.from_yaml(Path(__file__).with_name("models.yaml"))
METRICS = {
    metric.name: f"{name}.{metric.name}" for name, model in layer.graph.models.items() for metric in model.metrics
}


def translate(request: Request) -> dict[str, Any]:
    return {
        "metrics": [METRICS[name] for name in request["metrics"]],
        "dimensions": [_member(name) for name in request["dimensions"]],
        "filters": [predicate(_member(each["attribute"]), each["op"], each["value"]) for each in request["filters"]],
        "limit": request["limit"],
    }


def _member(name: str) -> str:
    return name.replace("order.", "sale.").replace(":", "__")


answer(translate, lambda arguments: layer.compile(**arguments, dialect="postgres"))
