"""Runs statements on a warehouse, over links that are kept between calls."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from django.conf import settings

from apps.core.refusal import Refusal
from apps.core.secrets import unwrap
from apps.warehouse.catalogue import Catalogue
from apps.warehouse.engine import Rows
from apps.warehouse.engines import engine_for


class Warehouse:
    """Holds at most as many links as there are threads calling it.

    A link is opened by the caller that needs it, and not by a pool in the background, so that a warehouse which is
    down is reported at once and with its cause.
    """

    def __init__(self, url: str) -> None:
        self.engine = engine_for(url)
        self._url = url
        self._idle: deque[Any] = deque()

    def fetch(self, sql: str, parameters: Sequence[object] = ()) -> Rows:
        if link := self._kept():
            try:
                return self._fetch_on(link, sql, parameters)
            except Refusal as refusal:
                # A kept link may have outlived the server, or a table that it prepared a statement on.
                if refusal.code not in ("warehouse_unavailable", "warehouse_rejected"):
                    raise
        return self._fetch_on(self.engine.open(self._url, settings.ASSAY_WAREHOUSE_TIMEOUT), sql, parameters)

    def catalogue(self) -> Catalogue:
        return self.engine.catalogue(self.fetch)

    def close(self) -> None:
        while link := self._kept():
            link.close()

    def _kept(self) -> Any:
        # Looking before taking would race with another thread.
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def _fetch_on(self, link: Any, sql: str, parameters: Sequence[object]) -> Rows:
        try:
            rows = self.engine.fetch(link, sql, parameters, settings.ASSAY_WAREHOUSE_TIMEOUT)
        except BaseException:
            link.close()
            raise
        self._idle.append(link)
        return rows


@lru_cache(maxsize=64)
def warehouse_at(wrapped_url: str) -> Warehouse:
    return Warehouse(unwrap(wrapped_url).decode())
