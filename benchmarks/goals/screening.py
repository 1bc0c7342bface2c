"""The personal-data screen, beside Presidio and datafog-core."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from apps.checks.personal import find
from benchmarks.failure import require
from benchmarks.peers.remote import running
from benchmarks.report import Row, faster, within
from benchmarks.rounds import medians
from benchmarks.stopwatch import Request, Timed, timed
from benchmarks.texts import report, sales

# By kilobytes, how many texts make a round.
BATCHES = {2: 50, 100: 1}


def measure(folder: Path) -> list[Row]:
    rows = []
    with running("Presidio", folder) as presidio, running("datafog-core", folder) as datafog:
        timers = {"Assay": partial(timed, lambda request: find(request["text"]))}
        timers |= {peer.name: peer.time for peer in (presidio, datafog)}
        for kilobytes, batch in BATCHES.items():
            requests = [{"text": report(sales(100 + each), kilobytes * 1000)} for each in range(batch)]
            seconds = medians({name: partial(_round, name, timer, requests) for name, timer in timers.items()})
            work = f"Screen {kilobytes} KB for personal data"
            rows += [
                faster(work, seconds["Assay"], presidio.name, seconds[presidio.name], times=20),
                within(work, seconds["Assay"], datafog.name, seconds[datafog.name], times=2),
            ]
    return rows


def _round(name: str, timer: Callable[[Sequence[Request]], Timed], requests: Sequence[Request]) -> float:
    seconds, found = timer(requests)
    require(all(found), f"{name} found no personal data in a text that holds some.")
    return seconds
