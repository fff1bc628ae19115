"""Runs steps in the background, each after those that it may depend on."""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from queue import SimpleQueue

from trueplan.rehearsal.step import Step, StepResult

# Most of them wait, for Azure or in the provider's pauses.
_PARALLEL_STEPS = 32
# Python runs signal handlers only when the main thread is awake.
_WAKE_SECONDS = 0.1


@dataclass(eq=False)
class Job:
    """A step in a schedule."""

    step: Step
    after: "list[Job]"
    # The number of jobs that had ended when it began, and when it ended.
    began: int = -1
    ended: int = -1
    result: StepResult | None = None  # It stays None if the schedule was cancelled first.
    done: threading.Event = field(default_factory=threading.Event)


class Schedule:
    """A queue of steps. One thread adds them, in an order that the engine could take."""

    def __init__(self, run: Callable[[Step], StepResult]) -> None:
        self.jobs: dict[Step, Job] = {}
        self._run = run
        self._queue: SimpleQueue[Job] = SimpleQueue()
        self._by_name: defaultdict[str, list[Job]] = defaultdict(list)
        self._lock = threading.Lock()
        self._workers = 0
        self._ended = 0
        self._is_cancelled = False

    def add(self, step: Step, after: Iterable[Job] = ()) -> Job:
        """A step also waits for each earlier one that it names, as it may through a local value."""
        named = [job for name in step.references for job in self._by_name.get(name, ())]
        job = self.jobs[step] = Job(step, [*after, *named])
        if step.name and step.planned is not None:
            self._by_name[step.name].append(job)
        with self._lock:
            self._queue.put(job)
            if self._workers < _PARALLEL_STEPS:
                self._workers += 1
                threading.Thread(target=self._work, name="rehearsal", daemon=True).start()
        return job

    def cancel(self) -> None:
        """Begin no further step."""
        self._is_cancelled = True

    def wait(self) -> None:
        for job in list(self.jobs.values()):
            while not job.done.wait(_WAKE_SECONDS):
                pass

    def _work(self) -> None:
        while job := self._next():
            with contextlib.ExitStack() as finishing:
                finishing.callback(job.done.set)
                while job.after:
                    job.after.pop().done.wait()
                if not self._is_cancelled:
                    job.began = self._ended
                    job.result = self._run(job.step)
                    with self._lock:
                        job.ended = self._ended = self._ended + 1

    def _next(self) -> Job | None:
        with self._lock:
            if self._queue.empty():
                self._workers -= 1
                return None
            return self._queue.get()
