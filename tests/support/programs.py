"""Stand-ins for programs on PATH, and a way to run the `trueplan` command beside them."""

import os
import subprocess
from pathlib import Path

from tests.support.workspace import TRUEPLAN, Run


def script(path: Path, body: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def echoing_engine(path: Path) -> Path:
    """It prints its own name and its arguments, a line each."""
    return script(path, f"printf '%s\\n' {path.name} \"$@\"")


def search_path(*folders: Path) -> str:
    return os.pathsep.join(map(str, folders))


def call(*arguments: str | Path, cwd: Path, program: str | Path = TRUEPLAN, **environment: str) -> Run:
    """Run with these variables alone, and by default with nothing on PATH."""
    inherited = {name: os.environ[name] for name in ("PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ}
    done = subprocess.run(
        [program, *arguments],
        cwd=cwd,
        env={**inherited, "PATH": str(cwd / "nothing"), "HOME": str(cwd), **environment},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    return Run(done.returncode, done.stdout, done.stderr)
