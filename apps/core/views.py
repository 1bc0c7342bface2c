from django.db import OperationalError
from django.http import HttpRequest, HttpResponse

from apps.core.api import respond
from apps.core.faults import as_refusal
from apps.core.reply import Reply
from apps.core.store import fetch


def health(_: HttpRequest) -> HttpResponse:
    try:
        fetch("SELECT 1")
    except OperationalError as error:
        return respond(Reply.refusing(as_refusal(error)))
    return respond(Reply({}))
