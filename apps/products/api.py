from apps.core.api import Endpoints
from apps.core.principal import Principal
from apps.ontology.exports import Exported
from apps.ontology.selectors import Which
from apps.products import workbench
from apps.products.publishing import Published, Publishing, publish
from apps.products.workbench import Grid, Tried, Trying

endpoints = Endpoints()


@endpoints.add("GET", "products/{name}/grid")
def read_grid(principal: Principal, which: Which) -> Grid:
    """Whether each metric can be grouped by each entity, and if not, the hop that prevents it."""
    return workbench.grid_of(principal, which.name)


@endpoints.add("POST", "products/{name}/try")
def try_product(principal: Principal, given: Trying) -> Tried:
    """The plan, the SQL and the rows of a request to the product as it now stands, signed or not."""
    return workbench.try_request(principal, given)


@endpoints.add("GET", "products/{name}/export")
def export_product(principal: Principal, which: Which) -> Exported:
    """The product as an ODCS data contract."""
    return workbench.export_contract(principal, which.name)


@endpoints.add("POST", "products/{name}/views")
def publish_views(principal: Principal, given: Publishing) -> Published:
    """Writes a view for each metric and, given a connection, creates them in the warehouse."""
    return publish(principal, given)
