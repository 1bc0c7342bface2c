"""What is said, and what is logged, when something fails that should not."""

import logging
import traceback

from django.core.exceptions import SuspiciousOperation
from django.db import OperationalError

from apps.core.refusal import Refusal

logger = logging.getLogger(__name__)


def log_fault(error: BaseException) -> None:
    # An exception's message can quote the text or row being handled, so only its type and place are logged.
    logger.error("%s at\n%s", type(error).__qualname__, "".join(traceback.format_tb(error.__traceback__)))


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, SuspiciousOperation):
        return Refusal("invalid_input", "The request has too many parameters, or is malformed. Send a simpler one.")
    log_fault(error)
    if isinstance(error, OperationalError):
        message = "Assay's own store is unreachable, full or busy, so the call was not recorded. Try again shortly."
        return Refusal("store_unavailable", message, status=503)
    return Refusal("internal_error", "Assay failed to handle the call. Its log shows where.", status=500)
