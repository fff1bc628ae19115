"""The relay for one run of the engine."""

import os
import socket
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trueplan.errors import UserError
from trueplan.plugin.peers import launch_for_guest, peer_pid
from trueplan.plugin.process import Launch, ProviderProcess
from trueplan.plugin.stage import Stage

if TYPE_CHECKING:
    from trueplan.plugin.journal import Journal
    from trueplan.plugin.pool import Pool
    from trueplan.plugin.router import Corrector, Session
    from trueplan.plugin.server import Server


class Relay:
    """It listens at once and serves later, so that the engine and the provider start while the rules load."""

    def __init__(self, launch: Launch, stage: Stage, *, start_provider: bool) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="", dir=launch.folder))
        self._launch = replace(launch, folder=self._folder)
        self._stage = stage
        self._started = ProviderProcess(self._launch) if start_provider else None
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(self._folder / "relay"))
        self._listener.listen(socket.SOMAXCONN)
        self._server: Server | None = None
        self._corrector: Corrector
        self._pools: dict[int, Pool] = {}
        # What the user must be told once the engine has ended.
        self.stack_traces: list[str] = []
        self.failures: list[UserError] = []

    @property
    def journal(self) -> "Journal":
        return self._corrector.journal

    def reattachment(self) -> dict[str, Any]:
        """The entry for TF_REATTACH_PROVIDERS. `Test` keeps the engine from killing the process `Pid`."""
        address = {"Network": "unix", "String": self._listener.getsockname()}
        entry = {"Protocol": "grpc", "ProtocolVersion": 5, "Pid": os.getpid(), "Test": True, "Addr": address}
        return {self._launch.installed.locked.source: entry}

    def serve(self) -> None:
        from trueplan.plugin.router import Corrector
        from trueplan.plugin.server import Server

        self._corrector = Corrector(self._stage)
        self._server = Server(self._listener, self._open_session)

    def close(self) -> None:
        if self._server:
            self._server.stop()
            self._corrector.finish()
            self.failures = self._server.failures
        self._listener.close()
        self.stack_traces = [trace for pool in list(self._pools.values()) for trace in pool.end()]
        if self._started:
            self._started.end()

    def _open_session(self, connection: socket.socket) -> "Session":
        """The first process to call is our engine. Any other is a guest, which gets no corrections."""
        from trueplan.plugin.pool import Pool
        from trueplan.plugin.router import Session

        pid = peer_pid(connection)
        if not self._pools:
            self._pools[pid] = Pool(self._launch, self._started)
        elif pid not in self._pools:
            self._pools[pid] = Pool(launch_for_guest(pid, self._launch), None)
        is_ours = pid == next(iter(self._pools))
        return Session(self._pools[pid], self._corrector if is_ours else None)
