"""Keeps the relay from an engine that a provisioner starts: it inherits the wrapped engine's environment."""

import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from trueplan.engine.find import SHIM_MARK, Engine
from trueplan.engine.handover import OUTER_REATTACH, REATTACH

_GUARD = f"""#!/bin/sh
# {SHIM_MARK}
{REATTACH}=${OUTER_REATTACH}
[ -n "${REATTACH}" ] || unset {REATTACH}
unset {OUTER_REATTACH}
"""


def guarded_path(engine: Engine, folder: Path, environment: Mapping[str, str]) -> str:
    """A PATH on which `terraform` and `tofu` drop the relay, with which `init` would skip azurerm."""
    search = environment.get("PATH", os.defpath)
    with Path(engine.path).open("rb") as program:
        # A script in place of the engine may look the real one up on PATH, and that one needs the relay.
        if program.read(2) == b"#!":
            return search
    guards = folder / "bin"
    guards.mkdir(exist_ok=True)
    for name in ("terraform", "tofu"):
        if found := shutil.which(name, path=search):
            guard = guards / name
            guard.write_bytes(os.fsencode(f'{_GUARD}exec {shlex.quote(str(Path(found).absolute()))} "$@"\n'))
            guard.chmod(0o700)
    return f"{guards}{os.pathsep}{search}"
