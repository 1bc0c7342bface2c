"""Steps that the notification tests share."""

import os
from dataclasses import replace
from unittest.mock import patch

from django.utils import timezone

from apps.notifications.couriers import dispatch
from apps.notifications.models import Delivery
from apps.notifications.services import Notice
from config import environment

NOTICE = Notice("1f", "approval", "A write waits", "action:refund", "open", "http://127.0.0.1:8000/inbox/1f")


def notice(**fields):
    return replace(NOTICE, **fields)


def add(cast, url, name="hook", **fields):
    """Adds a destination, and returns its secret."""
    reply = cast.admin.post("/destinations", name=name, url=url, **(fields or {"classes": ["approval"]}))
    assert reply.http == 200, reply
    return reply.data["secret"]


def give_email(cast, name, **fields):
    cast.admin.put(f"/users/{name}", roles=cast.users[name].roles, email=f"{name}@example.com", **fields)
    return cast.users[name].pk


def use_mail(settings, url):
    with patch.dict(os.environ, ASSAY_EMAIL_URL=url, ASSAY_EMAIL_FROM="Assay <assay@example.com>"):
        settings.ASSAY_EMAIL, settings.ASSAY_EMAIL_FROM = environment.email(), environment.email_sender()


def sweep():
    for courier in dispatch():
        courier.join(30)


def sweep_later():
    Delivery.objects.filter(state="waiting").update(due_at=timezone.now())
    sweep()


def outcomes():
    return list(Delivery.objects.order_by("id").values_list("state", "attempts", "problem"))
