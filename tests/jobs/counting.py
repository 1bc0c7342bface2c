"""A job that belongs to the tests. It does whatever a test has put in `STEPS`, and says who it ran as."""

from apps.core.inputs import Input
from apps.core.principal import Principal
from apps.jobs.registry import Progress, job
from apps.jobs.services import start

STEPS = []


class Count(Input):
    to: int = 3


@job
def count_up(principal: Principal, given: Count, progress: Progress) -> dict:
    progress(1, given.to, "counting")
    while STEPS:
        STEPS.pop(0)()
    progress(given.to, given.to, "counted")
    return {"reached": given.to, "as": principal.actor, "roles": sorted(principal.roles)}


def start_counting(cast, name="owner", subject="product:sales", **given):
    return start(cast.users[name].principal, count_up, Count(**given), subject=subject)
