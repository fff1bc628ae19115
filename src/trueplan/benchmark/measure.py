"""Measures one run of a command."""

import contextlib
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from trueplan.errors import UserError

_SAMPLE_SECONDS = 0.05
_MEGABYTE = 1_000_000


class Command(NamedTuple):
    words: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    code: int = 0  # The exit code that shows that it did what is being measured.


class Timing(NamedTuple):
    wall: float
    cpu: float


class Footprint(NamedTuple):
    """The highest values seen. Memory is resident, in MB."""

    total: float
    own: float
    providers: int


def time_run(command: Command) -> Timing:
    before, started = _children_cpu(), time.perf_counter()
    with _running(command) as process:
        process.wait()
        return Timing(time.perf_counter() - started, _children_cpu() - before)


def sample_run(command: Command) -> Footprint:
    """Sampling takes processor time, so such a run is not timed."""
    peak = Footprint(0, 0, 0)
    with _running(command) as process:
        root = psutil.Process(process.pid)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                tree = [root, *root.children(recursive=True)]
                sizes = [each.memory_info().rss / _MEGABYTE for each in tree]
                providers = sum(each.name().startswith("terraform-provi") for each in tree)
                peak = Footprint(
                    max(peak.total, sum(sizes)), max(peak.own, sizes[0]), max(peak.providers, providers)
                )
            time.sleep(_SAMPLE_SECONDS)
    return peak


@contextlib.contextmanager
def _running(command: Command) -> Iterator[subprocess.Popen[bytes]]:
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            command.words,
            cwd=command.folder,
            env=command.environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        ) as process:
            yield process
        if process.returncode != command.code:
            output.seek(0)
            said = output.read()[-2000:].decode(errors="replace")
            raise UserError(
                f"`{' '.join(command.words)}` exited with {process.returncode}, not {command.code}:\n{said}",
                "The benchmark measures nothing from such a run. Please report it.",
            )


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
