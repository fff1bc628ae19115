"""What the state holds, for a rule that must know before the engine has come to each resource."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from trueplan.arm.ids import fold
from trueplan.errors import UserError
from trueplan.hooks.options import StoredIds

if TYPE_CHECKING:
    from trueplan.engine.state import State


class StoredIdsReader:
    """Reads the state once for all threads. If it cannot be read, nothing is known to be in it."""

    def __init__(self, read: "Callable[[], State]") -> None:
        self._read = read
        self._lock = threading.Lock()
        self._ids: StoredIds | None = None

    def __call__(self) -> StoredIds:
        with self._lock:
            if self._ids is None:
                try:
                    stored = [each for each in self._read().instances() if not each.deposed]
                except UserError:
                    stored = []
                self._ids = frozenset((each.type, fold(each.id)) for each in stored)
            return self._ids
