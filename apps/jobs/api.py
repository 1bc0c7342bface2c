from apps.core.api import Endpoints
from apps.core.inputs import Input, Name
from apps.core.principal import Principal
from apps.jobs.selectors import JobState, job_state

endpoints = Endpoints()


class WhichJob(Input):
    id: Name


@endpoints.add("GET", "jobs/{id}")
def read_job(principal: Principal, which: WhichJob) -> JobState:
    """A job's progress, and in the end its result or error. For whoever started it, admins and auditors."""
    return job_state(principal, which.id)
