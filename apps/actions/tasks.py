from celery import shared_task

from apps.actions import drift


@shared_task
def check_for_drift() -> None:
    drift.check_all()
