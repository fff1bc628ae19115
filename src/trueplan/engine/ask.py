"""A short run of the engine that needs no configuration, such as `version`."""

import os
import subprocess

from trueplan.engine.find import Engine
from trueplan.engine.handover import cannot_start


def ask_engine(
    engine: Engine, *arguments: str, stdin: bytes = b"", seconds: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    """The flags in TF_CLI_ARGS are meant for other commands. Raises UserError, or TimeoutExpired."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_CLI_ARGS")}
    environment["CHECKPOINT_DISABLE"] = "1"
    try:
        return subprocess.run(
            [engine.path, *arguments], input=stdin, env=environment, capture_output=True, timeout=seconds
        )
    except OSError as error:
        raise cannot_start(engine, error) from error
