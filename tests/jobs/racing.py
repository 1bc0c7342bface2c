from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection


def at_once(act, times=6):
    """What `act` returns in each of several threads, which start together."""
    barrier = Barrier(times)

    def racer(_):
        barrier.wait()
        try:
            return act()
        finally:
            connection.close()

    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(racer, range(times)))
