"""A time limit that holds whatever a library is waiting for."""

import queue
import threading
import time
from collections.abc import Callable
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
        thread of its own, which does not keep the process alive.
        """
        outcomes: queue.SimpleQueue[T | NotCheckedError] = queue.SimpleQueue()

        def attempt() -> None:
            try:
                outcomes.put(work())
            except NotCheckedError as error:
                outcomes.put(error)
            except Exception as error:
                # Its text may quote a credential.
                outcomes.put(NotCheckedError(f"the read failed with {type(error).__name__}"))

        threading.Thread(target=attempt, name="azure-read", daemon=True).start()
        try:
            outcome = outcomes.get(timeout=self.remaining() + _GRACE)
        except queue.Empty:
            raise self.expired from None
        if isinstance(outcome, NotCheckedError):
            self.remaining()  # A timeout shows as many different failures.
            raise outcome
        return outcome
