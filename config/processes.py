"""The processes that `assay serve` runs: `python -m config.processes ROLE`."""

import gc
import os
import signal
import socket
import sys
import threading

from config.startup import start_django


def web(descriptor: str) -> None:
    import uvicorn
    from django.urls import get_resolver

    from config.asgi import Application

    # Loaded now, so that the first answer on /healthz means ready.
    get_resolver().check()
    # No access log: a sign-in link's path is its secret.
    config = uvicorn.Config(
        Application(), log_config=None, access_log=False, server_header=False, ws="none", timeout_graceful_shutdown=5
    )
    # All that has been loaded lives as long as the process, so the collector need never walk it again.
    gc.freeze()
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


def worker() -> None:
    from config.celery import app

    app.start(["--quiet", "worker", "--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"])


def beat() -> None:
    from config.celery import app

    # Each task sweeps whatever is due, so there is no last run worth remembering across a restart.
    app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])


def _follow_supervisor() -> None:
    """Standard input closes when the supervisor ends, even if it is killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    # Ctrl-C reaches the whole process group. The supervisor answers it, by stopping each of these in order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_supervisor, daemon=True).start()
    start_django()
    match sys.argv[1:]:
        case ["web", descriptor]:
            web(descriptor)
        case ["worker"]:
            worker()
        case ["beat"]:
            beat()
