from celery import shared_task

from apps.jobs import services
from apps.jobs.selectors import due

# Few enough that a backlog does not keep the long queue's other tasks waiting until it is gone.
BATCH = 10


@shared_task
def run_due_jobs() -> None:
    """Both the nudge and the sweep."""
    for job_id in due().order_by("id").values_list("id", flat=True)[:BATCH]:
        services.run(job_id)


@shared_task
def forget_old_jobs() -> None:
    services.forget_old_jobs()
