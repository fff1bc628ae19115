"""Work in threads that do not keep the process alive, as an executor's would for a read that hangs."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_background(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, name="batched-refresh", daemon=True)
    thread.start()
    return thread


def in_parallel(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """The result for each item, in order. After a failure no further item is begun, and it is raised."""
    waiting = deque(enumerate(items))
    results: dict[int, R] = {}
    failures: list[Exception] = []

    def take_turns() -> None:
        with contextlib.suppress(IndexError):
            while not failures:
                position, item = waiting.popleft()
                try:
                    results[position] = work(item)
                except Exception as error:
                    failures.append(error)

    for thread in [in_background(take_turns) for _ in range(min(threads, len(items)))]:
        thread.join()
    if failures:
        raise failures[0]
    return [results[position] for position in range(len(items))]
