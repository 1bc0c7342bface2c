from apps.circle import selectors
from apps.circle.selectors import NextStep
from apps.core.api import Endpoints, Nothing
from apps.core.principal import Principal

endpoints = Endpoints()


@endpoints.add("GET", "next-step")
def next_step(principal: Principal, _: Nothing) -> NextStep:
    """The one thing for you to do next, with the command that does it."""
    return selectors.next_step(principal)
