"""A time limit that holds whatever a library is waiting for."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from trueplan.model.context import NotCheckedError

T = TypeVar("T")

# Work that watches the deadline gets this long after it to clean up, as by ending a child process.
_GRACE = 0.5


class OutOfTimeError(NotCheckedError):
    """A read that passed its deadline."""


class Deadline:
    """The time by which a group of reads must end."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self.expired = OutOfTimeError(f"there was no answer within {seconds:g} seconds")

    def remaining(self) -> float:
        """The seconds left. Raises OutOfTimeError if there are none."""
        if (seconds := self._end - time.monotonic()) <= 0:
            raise self.expired
        return seconds

    def run(self, work: Callable[[], T]) -> T:
        """The result of some work. Every failure is a NotCheckedError.

        Socket timeouts bound neither a name look-up nor an answer that trickles in, so the work has a
        thread of its own.
        """
        future = read_in_background(work)
        if not wait([future], self.remaining() + _GRACE).done:
            raise self.expired
        if future.exception():
            self.remaining()  # A timeout shows as many different failures.
        return future.result()


def read_in_background(work: Callable[[], T]) -> Future[T]:
    """Start a read. Every failure is a NotCheckedError, and a read that hangs keeps no process alive."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def read() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(NotCheckedError.of(error))

    threading.Thread(target=read, name="azure-read", daemon=True).start()
    return future
