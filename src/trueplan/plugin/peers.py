"""Who is at the other end of a connection."""

import contextlib
import os
import socket
import struct
import sys
from dataclasses import replace
from pathlib import Path

from trueplan.engine.handover import OUTER_REATTACH, REATTACH
from trueplan.engine.installed import find_installed
from trueplan.plugin.process import Launch

_MACOS_PEER_PID = (0, 2)  # SOL_LOCAL and LOCAL_PEERPID, which Python does not name.


def peer_pid(connection: socket.socket) -> int:
    level, option = (socket.SOL_SOCKET, socket.SO_PEERCRED) if sys.platform == "linux" else _MACOS_PEER_PID
    pid: int = struct.unpack_from("i", connection.getsockopt(level, option, 12))[0]
    return pid


def launch_for_guest(pid: int, own: Launch) -> Launch:
    """How an engine that a provisioner started would start its provider: in its own folder, as its own user.

    Only Linux says what another process's folder and environment are. Elsewhere the guest gets ours.
    """
    with contextlib.suppress(OSError):
        directory = Path(f"/proc/{pid}/cwd").readlink()
        entries = map(os.fsdecode, Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"))
        environment = dict(entry.split("=", 1) for entry in entries if "=" in entry)
        for name in (REATTACH, OUTER_REATTACH):
            environment.pop(name, None)
        data = directory / (environment.get("TF_DATA_DIR") or ".terraform")
        installed = find_installed(directory, data, tofu="opentofu" in own.installed.locked.source)
        return replace(
            own, installed=installed or own.installed, directory=directory, environment=environment
        )
    return own
