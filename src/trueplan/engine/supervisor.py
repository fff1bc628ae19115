"""Runs the engine as a child, so that it gets each signal once and nothing outlives trueplan."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import FrameType
from typing import IO, Any, Self

from trueplan.errors import UserError

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
# A socket's path has about 100 bytes, and the provider adds a name of its own.
_LONGEST_FOLDER = 64
# Python runs signal handlers only when the main thread is awake.
_WAKE_SECONDS = 0.1

# Reads lines of "ENGINE PROVIDER...". When the pipe ends without "done", trueplan was killed.
_JANITOR = """
while read -r line; do last=$line; done
folder=$1
set -- $last
[ "$1" = done ] && exit
[ "${1:-0}" = 0 ] || kill -TERM "$1"
[ $# = 0 ] || shift
for provider; do kill -KILL "-$provider"; done
rm -rf "$folder"
"""
_ECHO = "while read -r line; do echo; done"


class InterruptedRunError(Exception):
    """A signal came while no engine was running, or the engine that got it has ended."""


class Supervisor:
    """Owns a folder that only this user can open, and the processes of one trueplan command."""

    def __init__(self) -> None:
        self.interrupted = False
        self._engine: subprocess.Popen[bytes] | None = None
        self._starting = False
        self._providers: set[int] = set()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._starting = True
        ignored = [number for number in (signal.SIGHUP,) if signal.getsignal(number) is signal.SIG_IGN]
        self._handlers = {
            each: signal.signal(each, self._on_signal) for each in _SIGNALS if each not in ignored
        }
        self.folder = _private_folder()
        self._janitor = _shell(_JANITOR, str(self.folder), start_new_session=True)
        self._bystander = _shell(_ECHO, stdout=subprocess.PIPE)
        self._starting = False
        return self

    def __exit__(self, *_: object) -> None:
        self._starting = True
        shutil.rmtree(self.folder, ignore_errors=True)
        self._tell_janitor("done")
        for helper in (self._janitor, self._bystander):
            _end(helper)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def run(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        *,
        started: Callable[[], None],
        read: Callable[[IO[bytes]], None] | None = None,
        errors: IO[bytes] | None = None,
    ) -> int:
        """Run the engine to its end. `read` takes its output; with `errors` it is cut off from the user."""
        self._starting = True
        try:
            if self.interrupted:
                raise InterruptedRunError
            engine = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL if errors else None,
                stdout=subprocess.PIPE if read else None,
                stderr=errors,
                # The user's own descriptors stay open, as for `-var-file=<(...)`.
                close_fds=False,
            )
            self._engine = engine
        finally:
            self._starting = False
        if self.interrupted:
            engine.send_signal(signal.SIGINT)
        self._tell_janitor()
        waiter = threading.Thread(target=_wait, args=(engine, read))
        waiter.start()
        try:
            started()
        except BaseException:
            engine.terminate()
            raise
        finally:
            while waiter.is_alive():
                waiter.join(_WAKE_SECONDS)
            self._starting, self._engine = True, None
            self._tell_janitor()
        return engine.returncode if engine.returncode >= 0 else 128 - engine.returncode

    def resume(self) -> None:
        """Go on after a run's clean-up: from here a signal ends the command at once."""
        self._starting = False
        if self.interrupted:
            raise InterruptedRunError

    def watch_provider(self, pid: int, *, alive: bool) -> None:
        with self._lock:
            (self._providers.add if alive else self._providers.discard)(pid)
        self._tell_janitor()

    def _tell_janitor(self, line: str | None = None) -> None:
        with self._lock, contextlib.suppress(OSError, ValueError):
            pids = [self._engine.pid if self._engine else 0, *self._providers]
            if self._janitor.stdin:
                self._janitor.stdin.write(f"{line or ' '.join(map(str, pids))}\n".encode())

    def _on_signal(self, number: int, _frame: FrameType | None) -> None:
        self.interrupted = True
        if self._engine is None:
            if not self._starting:
                self._starting = True
                raise InterruptedRunError
        elif not self._reached_whole_group():
            self._engine.send_signal(number)

    def _reached_whole_group(self) -> bool:
        """A terminal, or a kill of the group, signals the engine too. Such a signal ends the bystander."""
        bystander = self._bystander
        with contextlib.suppress(OSError, ValueError):
            if (
                bystander.stdin
                and bystander.stdout
                and bystander.stdin.write(b"\n")
                and bystander.stdout.read(1)
            ):
                return False
        self._bystander = _shell(_ECHO, stdout=subprocess.PIPE)
        _end(bystander)
        return True


def _wait(engine: subprocess.Popen[bytes], read: Callable[[IO[bytes]], None] | None) -> None:
    try:
        if read and engine.stdout:
            with engine.stdout:
                read(engine.stdout)
    finally:
        engine.wait()


def _shell(script: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    command = ["/bin/sh", "-c", script, "trueplan-helper", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, env={"PATH": os.defpath}, **options)


def _end(helper: subprocess.Popen[bytes]) -> None:
    helper.kill()
    helper.wait()
    for pipe in (helper.stdin, helper.stdout):
        if pipe:
            pipe.close()


def _private_folder() -> Path:
    try:
        parent = tempfile.gettempdir()
        short = len(os.fsencode(parent)) + len("/trueplan-12345678") <= _LONGEST_FOLDER
        return Path(tempfile.mkdtemp(prefix="trueplan-", dir=parent if short else "/tmp"))
    except OSError as error:
        raise UserError(
            f"No temporary folder could be made: {error.strerror or error}.",
            "Set TMPDIR to a writable folder with a short path.",
        ) from error
