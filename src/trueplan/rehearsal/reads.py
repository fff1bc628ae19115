"""The twin's reads of its sources: each made once, and none in the thread that serves requests."""

import asyncio
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any

from trueplan.arm.ids import fold
from trueplan.azure.deadline import read_in_background
from trueplan.azure.reader import TIME_LIMIT
from trueplan.model.context import NotCheckedError
from trueplan.rehearsal.source import Reply, Source


class Reads:
    """The replies of the sources, each asked for once.

    Used on the server's loop only. Once a read has run out of time, no other is started.
    """

    def __init__(self) -> None:
        self.waiting = 0  # How many requests wait for a source.
        self._replies: dict[Hashable, Future[Reply]] = {}
        self._gave_up = ""

    async def reply(
        self,
        source: Source,
        method: str,
        path: str,
        query: Mapping[str, str],
        body: Any,
        on_waiting: Callable[[], None],
    ) -> Reply:
        """Raises NotCheckedError. `on_waiting` is called unless the reply is at hand."""
        key = (source, method, fold(path), *sorted(query.items()), repr(body))
        if key in self._replies and self._replies[key].done():
            return self._replies[key].result()
        if self._gave_up:
            raise NotCheckedError(self._gave_up)
        if key not in self._replies:
            self._replies[key] = read_in_background(partial(source.read, method, path, query, body))
        self.waiting += 1
        on_waiting()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(self._replies[key]), TIME_LIMIT)
        except TimeoutError:
            self._gave_up = f"there was no answer within {TIME_LIMIT:g} seconds"
            raise NotCheckedError(self._gave_up) from None
        finally:
            self.waiting -= 1
