"""A product over a test's own warehouse: served over REST, or loaded with no store where many cases share it."""

from contextlib import closing, contextmanager

from apps.ontology.definition import Layer
from apps.ontology.overlay import overlay
from apps.products.compiler.blueprint import Manifest
from apps.products.compiler.planner import plan
from apps.products.compiler.request import Query
from apps.products.content import freeze
from apps.products.reads import run
from apps.warehouse.client import Warehouse
from tests.support.cast import connect_as, define


def measures(**metrics):
    """Metrics, each from "entity: expression"."""
    return {name: dict(zip(("entity", "expr"), text.split(": ", 1), strict=True)) for name, text in metrics.items()}


def where(attribute, op, value=None):
    return {"attribute": attribute, "op": op, "value": value}


def ontology(metrics=None, **facts):
    return {"kind": "ontology", "name": "main", "metrics": metrics or {}, **facts}


def product(shown, metrics=(), **options):
    return {"kind": "product", "name": "p", "ontology": "main", "entities": shown, "metrics": list(metrics), **options}


def serve(people, url, shown, metrics=None, facts=None, **options):
    """Connects, signs and grants the product `p`. The result asks it a question."""
    connect_as("main", url)
    define(ontology(metrics, **facts or {}), product(shown, metrics or (), **options), sign=True)
    people.new_agent("analyst", products=["p"])
    return lambda **query: people.agent.post("/products/p/query", **query)


def rows(reply):
    assert reply.http == 200, reply
    return reply.data["rows"]


def content_of(catalogue, engine, shown, metrics, facts=None, **options):
    knowledge = overlay(catalogue, {"author": Layer(metrics=metrics, **facts or {})}, {}, engine)
    return freeze(Manifest(ontology="main", entities=shown, metrics=list(metrics), **options), knowledge.facts)


@contextmanager
def reading(url):
    """The result loads a product, and returns a function that gives the rows of a request."""
    with closing(Warehouse(url)) as warehouse:
        catalogue = warehouse.catalogue()

        def load(*definition, **options):
            blueprint = content_of(catalogue, warehouse.engine, *definition, **options).blueprint()
            return lambda **query: [
                list(row) for row in run(blueprint, warehouse, plan(blueprint, Query(**query))).rows
            ]

        yield load
