"""`assay serve`: runs the web process, the workers and beat, restarts one that dies, and stops them together."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings
from django.db import connections

from apps.core.refusal import Refusal

GRACE_SECONDS = 8
RESTART_SECONDS = 2

logger = logging.getLogger("assay.serve")


def listen(host: str, port: int) -> socket.socket:
    """The supervisor holds the port, so connections wait, and are not refused, while the web process restarts."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise Refusal("port_unavailable", f"Cannot listen on {host}:{port}: {reason}. Choose another --port.") from None


def announce(listener: socket.socket) -> str:
    """Returns the address for people, and leaves it where later commands will find it for their sign-in links."""
    local = f"http://127.0.0.1:{listener.getsockname()[1]}"
    (settings.ASSAY_HOME / "address.new").write_text(local)
    (settings.ASSAY_HOME / "address.new").replace(settings.ASSAY_HOME / "address")
    return settings.ASSAY_URL if os.environ.get("ASSAY_URL") else local


def supervise(roles: Sequence[str], listener: socket.socket | None) -> None:
    connections.close_all()
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    children = {role: _spawn(role, listener) for role in roles}
    try:
        while not stopping.wait(RESTART_SECONDS):
            for role, child in children.items():
                if child.poll() is not None:
                    logger.warning("The %s process ended with status %s. Starting it again.", role, child.returncode)
                    child.communicate()
                    children[role] = _spawn(role, listener)
    finally:
        if listener:
            (settings.ASSAY_HOME / "address").unlink(missing_ok=True)
        _stop(list(children.values()))


def _spawn(role: str, listener: socket.socket | None) -> subprocess.Popen[bytes]:
    descriptors = [listener.fileno()] if listener and role == "web" else []
    # -P keeps the working folder off the path: it may well hold a `config` of its own.
    command = [sys.executable, "-P", "-m", "config.processes", role, *map(str, descriptors)]
    # Logs go to standard error. All that reaches standard output is Celery's advice about Ctrl-C.
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=descriptors)


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.wait(max(0, deadline - time.monotonic()))
        child.kill()
        child.communicate()
