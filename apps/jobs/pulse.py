"""Stores a running job's progress, which also shows that its worker is alive."""

import threading
from contextlib import suppress
from typing import Self

from django.db import DatabaseError, connections
from django.db.models import QuerySet
from django.utils import timezone

from apps.jobs.models import Job

BEAT_SECONDS = 1


class Pulse:
    """Beats in a thread of its own: while the job waits on a warehouse, and outside the job's transactions."""

    def __init__(self, claim: QuerySet[Job]) -> None:
        self._claim = claim
        self._ended = threading.Event()
        self.latest: dict[str, object] = {}

    def __enter__(self) -> Self:
        threading.Thread(target=self._beat, name="pulse", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def report(self, done: int, total: int, doing: str) -> None:
        self.latest = {"done": done, "total": total, "doing": doing}

    def _beat(self) -> None:
        while not self._ended.wait(BEAT_SECONDS):
            # The lease outlasts many missed beats, and each takes a connection afresh.
            with suppress(DatabaseError):
                self._claim.update(touched_at=timezone.now(), **self.latest)
            connections.close_all()
