from celery import shared_task

from apps.writes.performing import settle_due


@shared_task
def settle_writes() -> None:
    settle_due()
