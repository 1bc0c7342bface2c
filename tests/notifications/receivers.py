"""Real HTTP and SMTP servers on loopback, which keep what they are sent."""

import json
import re
import socket
import threading
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.services import free_port

TOKEN = "token-in-the-path"
LOGIN = (b"assay", b"p@ss/word")


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(SimpleNamespace(headers=self.headers, body=body, json=json.loads(body)))
        status, headers = self.server.replies.pop(0) if self.server.replies else (204, {})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def web_server(tls=None):
    """Answers with its `replies` in turn, each a status and headers, and then with 204."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.replies = [], []
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}/{TOKEN}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def dripping_server(opening):
    """Sends its one caller an opening, then a byte at a time, for ten seconds at most. Yields its port."""
    done = threading.Event()

    def drip():
        with suppress(OSError), listener.accept()[0] as link:
            link.sendall(opening)
            for _ in range(500):
                if done.wait(0.02):
                    return
                link.sendall(b"x")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        try:
            yield listener.getsockname()[1]
        finally:
            done.set()


class Mailbox:
    def __init__(self, port):
        self.port, self.letters, self.refusals = port, [], {}

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        message = message_from_bytes(envelope.content, policy=policy.default)
        self.letters.append(SimpleNamespace(to=envelope.rcpt_tos, message=message, signed_in=session.authenticated))
        return "250 OK"


@contextmanager
def mail_server(**options):
    def authenticate(server, session, envelope, mechanism, given):
        return AuthResult(success=tuple(given) == LOGIN, handled=False)

    mailbox = Mailbox(free_port())
    controller = Controller(mailbox, "127.0.0.1", mailbox.port, authenticator=authenticate, **options)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()


def verified(secret, request, body=None):
    """Runs the recipe in the docs."""
    page = (Path(__file__).parents[2] / "docs" / "notifications.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], recipe := {})
    return recipe["verified"](secret, request.headers, body or request.body)
