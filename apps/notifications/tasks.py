from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from apps.notifications.couriers import dispatch
from apps.notifications.models import Delivery

KEPT = timedelta(days=14)


@shared_task
def send_due_notifications() -> None:
    """Both the nudge and the sweep."""
    dispatch()


@shared_task
def forget_old_deliveries() -> None:
    Delivery.objects.filter(due_at__lt=timezone.now() - KEPT).delete()
