"""Runs parts of a test in other threads and in real processes, which are forks and so share its store."""

import multiprocessing
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

from django.db import connection

from apps.warehouse.client import warehouse_at

_FORKS = multiprocessing.get_context("fork")


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


@contextmanager
def wrapped(owner, name, wrapper):
    """`wrapper` gets the real function, and then the arguments."""
    real = getattr(owner, name)
    with patch.object(owner, name, lambda *given, **named: wrapper(real, *given, **named)):
        yield


def killed(trap, act):
    """Does the act in a process of its own, which the trap must kill."""

    def doomed():
        with trap():
            act()

    with _forked(doomed) as child:
        child.join(60)
        assert child.exitcode == -signal.SIGKILL


@contextmanager
def meanwhile(act):
    """Gives the future of an act that goes on in another thread."""
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(_then_disconnecting, act)


def race(rounds, spread=0.02, seed=0):
    """Each round is a list of acts, which start within `spread` seconds. Returns what they did, in the same shape.

    Each lane has a thread, and every second lane is in another process. The first starts early in the spread, so that
    the others fall before, during and after it.
    """
    lanes, (results, outlet) = range(len(rounds[0])), _FORKS.Pipe(duplex=False)
    barrier = _FORKS.Barrier(len(lanes), timeout=60)

    def run(lane):
        done, chance = [], random.Random(f"{seed} {lane}")
        for acts in rounds:
            barrier.wait()
            time.sleep(chance.uniform(0, spread) if lane else spread / 5)
            done.append(acts[lane]())
        return done

    def run_all(some):
        with ThreadPoolExecutor(len(some)) as pool:
            running = [pool.submit(_then_disconnecting, partial(run, lane)) for lane in some]
            # One lane's failure frees the others.
            for each in running:
                each.add_done_callback(lambda ended: ended.exception() and barrier.abort())
            return [each.result() for each in running]

    with results, _forked(lambda: outlet.send(run_all(lanes[1::2]))):
        outlet.close()
        by_lane = [None] * len(lanes)
        by_lane[::2] = run_all(lanes[::2])
        assert results.poll(60)
        by_lane[1::2] = results.recv()
    return list(zip(*by_lane, strict=True))


@contextmanager
def _forked(work):
    # No link to the store or to a warehouse may be shared.
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()
    warehouse_at.cache_clear()
    child = _FORKS.Process(target=work)
    child.start()
    try:
        yield child
    finally:
        child.kill()
        child.join()


def _then_disconnecting(act):
    try:
        return act()
    finally:
        connection.close()
