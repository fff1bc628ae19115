"""Leaves a command to the engine altogether."""

import os
import signal
import sys

from trueplan.engine.find import Engine
from trueplan.errors import UserError

REATTACH = "TF_REATTACH_PROVIDERS"
# Set for an engine that trueplan runs, to what REATTACH held before.
OUTER_REATTACH = "TRUEPLAN_OUTER_REATTACH"


def leave_outer_run() -> None:
    """If a provisioner of a wrapped run started us, forget that run's relay."""
    if (original := os.environ.pop(OUTER_REATTACH, None)) is None:
        return
    os.environ.pop(REATTACH, None)
    if original:
        os.environ[REATTACH] = original


def hand_over(engine: Engine, arguments: list[str]) -> int:
    """Become the engine, so that input, output, signals and the exit code are its own."""
    command = [engine.path, *arguments]
    try:
        if sys.platform == "win32":
            import subprocess

            signal.signal(signal.SIGINT, lambda *_: None)
            return subprocess.call(command)
        # Python ignores these, and the engine would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execv(engine.path, command)
    except OSError as error:
        raise cannot_start(engine, error) from error


def cannot_start(engine: Engine, error: OSError) -> UserError:
    return UserError(
        f"The engine {engine.path} could not be started: {error.strerror}.",
        "Install it again, or set TRUEPLAN_ENGINE to a working terraform or tofu.",
    )
