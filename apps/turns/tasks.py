from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.utils import timezone

from apps.turns import journal


@shared_task
def seal_abandoned_turns() -> int:
    return journal.abandon(timezone.now() - timedelta(seconds=settings.ASSAY_TURN_TIMEOUT))
