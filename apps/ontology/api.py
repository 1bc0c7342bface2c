from dataclasses import dataclass

from apps.core.api import Endpoints, Nothing
from apps.core.inputs import Input, Name
from apps.core.principal import Principal
from apps.ontology import services
from apps.ontology.selectors import Description, describe
from apps.ontology.services import Connected, NewConnection
from apps.warehouse.models import Connection

endpoints = Endpoints()


class Which(Input):
    name: Name


@dataclass(frozen=True)
class StoredConnection:
    name: str
    engine: str


@dataclass(frozen=True)
class Connections:
    connections: list[StoredConnection]


@endpoints.add("GET", "connections")
def list_connections(principal: Principal, _: Nothing) -> Connections:
    """Every connection. A connection string is never shown."""
    principal.require_admin("list connections")
    return Connections([StoredConnection(each.name, each.engine) for each in Connection.objects.order_by("name")])


@endpoints.add("POST", "connections")
def connect(principal: Principal, given: NewConnection) -> Connected:
    """Stores a connection, and makes or refreshes the ontology of the same name."""
    return services.connect(principal, given)


@endpoints.add("GET", "ontologies/{name}")
def describe_ontology(principal: Principal, which: Which) -> Description:
    """An ontology's entities, joins and metrics, each with its trust signal."""
    return describe(principal, which.name)
