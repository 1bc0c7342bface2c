"""Makes one attempt at an email."""

import smtplib
import socket
import threading
import time
from contextlib import suppress
from email.utils import parseaddr

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend

from apps.accounts.models import User
from apps.notifications import messages
from apps.notifications.failures import Undelivered, too_slow, unreachable
from apps.notifications.models import Delivery


class _Timed(smtplib.SMTP):
    """Makes `timeout` a limit on the whole conversation. smtplib's starts again with every byte."""

    _finished: threading.Event | None = None

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        deadline = time.monotonic() + timeout
        link = socket.create_connection((host, port), timeout)
        self._finished = threading.Event()
        # A duplicate, since TLS takes the original over.
        threading.Thread(target=_cut, args=(link.dup(), deadline, self._finished), daemon=True).start()
        return link

    def close(self) -> None:
        super().close()
        if self._finished:
            self._finished.set()


class _TimedSecure(smtplib.SMTP_SSL, _Timed):
    pass


class _Backend(EmailBackend):
    @property
    def connection_class(self) -> type[smtplib.SMTP]:
        return _TimedSecure if self.use_ssl else _Timed


def send(delivery: Delivery, person: User, seconds: float) -> None:
    if not (person.is_active and person.email):
        raise Undelivered("They are no longer active, or no longer have an address.", final=True)
    if not settings.ASSAY_EMAIL:
        raise Undelivered("ASSAY_EMAIL_URL is not set where the worker runs. Set it there too, and restart.")
    sender = settings.ASSAY_EMAIL_FROM
    # The id is the same at each attempt, so that a mailbox can drop a repeat.
    headers = {
        "Message-ID": f"<{delivery.id}@{parseaddr(sender)[1].rpartition('@')[2]}>",
        "Auto-Submitted": "auto-generated",
    }
    subject = f"[Assay] {messages.headline(delivery)}"
    message = EmailMessage(subject, messages.email_body(delivery), sender, [person.email], headers=headers)
    backend, deadline = _Backend(**settings.ASSAY_EMAIL, timeout=seconds), time.monotonic() + seconds
    try:
        backend.open()
        backend.send_messages([message])
    except OSError as error:
        raise (_declined(error) if time.monotonic() < deadline else too_slow(seconds)) from None
    finally:
        # Once the server has taken the message, a failed goodbye is no reason to send it again.
        with suppress(OSError):
            backend.close()


def _cut(link: socket.socket, deadline: float, finished: threading.Event) -> None:
    with link, suppress(OSError):
        if not finished.wait(deadline - time.monotonic()):
            link.shutdown(socket.SHUT_RDWR)


def _declined(error: OSError) -> Undelivered:
    match error:
        case smtplib.SMTPRecipientsRefused():
            ((code, _),) = error.recipients.values()
            return Undelivered(f"The mail server refused their address, with SMTP {code}.", final=code >= 500)
        case smtplib.SMTPAuthenticationError():
            return Undelivered("The mail server refused the login. Check the one in ASSAY_EMAIL_URL.")
        case smtplib.SMTPSenderRefused():
            advice = "Check ASSAY_EMAIL_FROM, and whether it needs a login"
            return Undelivered(f"The mail server refused the sender, with SMTP {error.smtp_code}. {advice}.")
        case smtplib.SMTPResponseException():
            return Undelivered(f"The mail server answered SMTP {error.smtp_code}.")
        case smtplib.SMTPNotSupportedError():
            advice = "For a relay with neither, start ASSAY_EMAIL_URL with smtp+insecure://"
            return Undelivered(f"The mail server does not offer STARTTLS, or takes no login. {advice}")
        case _:
            return unreachable(error)
