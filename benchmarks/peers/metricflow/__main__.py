"""Compiles requests to PostgreSQL with MetricFlow."""

from pathlib import Path
from typing import Any

from metricflow.engine.metricflow_engine import MetricFlowEngine, MetricFlowQueryRequest
from metricflow.protocols.sql_client import SqlEngine
from metricflow.sql.render.postgres import PostgresSQLSqlPlanRenderer
from metricflow_semantic_interfaces.parsing.dir_to_model import parse_yaml_file_paths_to_semantic_manifest
from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup

from benchmarks.peers.script import answer, predicate
from benchmarks.stopwatch import Request

Paths = dict[str, list[str]]

# MetricFlow names a dimension by the entities that lead to it, so the name depends on where the metric lives.
FROM_ORDERS = {"order": ["sale"], "customer": ["customer"], "region": ["customer", "region"]}
FROM_LINES = {"order": ["sale"], "customer": ["sale", "customer"], "item": ["item"], "category": ["item", "category"]}
LINE_METRICS = {"revenue", "units"}


class Dialect:
    """As much of a SQL client as compiling needs."""

    sql_engine_type = SqlEngine.POSTGRES
    sql_plan_renderer = PostgresSQLSqlPlanRenderer()


built = parse_yaml_file_paths_to_semantic_manifest([str(Path(__file__).with_name("models.yaml"))])
engine = MetricFlowEngine(SemanticManifestLookup(built.semantic_manifest), Dialect())


def translate(request: Request) -> dict[str, Any]:
    paths = FROM_LINES if LINE_METRICS.intersection(request["metrics"]) else FROM_ORDERS
    return {
        "metric_names": request["metrics"],
        "group_by_names": ["__".join(_steps(name, paths)) for name in request["dimensions"]],
        "where_constraints": [
            predicate(_template(each["attribute"], paths), each["op"], each["value"]) for each in request["filters"]
        ],
        "limit": request["limit"],
    }


def _steps(name: str, paths: Paths) -> list[str]:
    entity, attribute = name.split(".")
    return [*paths[entity], *attribute.split(":")]


def _template(name: str, paths: Paths) -> str:
    *before, entity, attribute = _steps(name, paths)
    if name == "order.placed_at":
        return f"{{{{ TimeDimension('{entity}__{attribute}', 'day') }}}}"
    return f"{{{{ Dimension('{entity}__{attribute}', entity_path={before}) }}}}"


answer(translate, lambda arguments: engine.explain(MetricFlowQueryRequest.create(**arguments)).sql_statement.sql)
