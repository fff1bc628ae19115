"""Calls a provider process."""

import socket
import threading
from collections.abc import Callable
from queue import SimpleQueue

from trueplan.plugin import messages
from trueplan.plugin.logs import ProviderLog
from trueplan.plugin.process import ProviderProcess
from trueplan.plugin.transport import calls
from trueplan.plugin.transport.calls import CallError, Collector
from trueplan.plugin.transport.headers import Headers
from trueplan.plugin.transport.http2 import Connection


class Client:
    def __init__(self, process: ProviderProcess) -> None:
        self.process = process
        self._lock = threading.Lock()
        self._connection: Connection | None = None

    def call(self, method: str, request: bytes, *, seconds: float | None = None) -> bytes:
        """Raises CallError if the provider fails the call, or has died; queue.Empty after `seconds`."""
        results: SimpleQueue[bytes | CallError] = SimpleQueue()
        self.start_call(calls.request_headers(method), request, results.put)
        if isinstance(result := results.get(timeout=seconds), CallError):
            raise result
        return result

    def start_call(self, headers: Headers, request: bytes, done: Callable[[bytes | CallError], None]) -> None:
        """`done` runs in the thread that reads the provider's answers, so it must not wait for one."""
        self.connection().open(Collector(done, is_response=True), headers, calls.framed(request), end=True)

    def connection(self) -> Connection:
        """Waits until the provider has started."""
        with self._lock:
            if self._connection is None:
                peer = socket.socket(socket.AF_UNIX)
                try:
                    peer.connect(self.process.await_socket())
                except OSError as error:
                    peer.close()
                    raise CallError.of(calls.UNAVAILABLE, "the provider has ended") from error
                self._connection = Connection(peer)
                output = _Output(self.process.log)
                self._connection.open(
                    output, calls.request_headers(messages.STDIO), calls.framed(b""), end=True
                )
            return self._connection

    def end(self) -> None:
        self.process.end()
        if self._connection:
            self._connection.close()


class _Output:
    """What a provider prints comes through a stream, and it blocks if nobody reads that."""

    def __init__(self, log: ProviderLog) -> None:
        self._log = log
        self._buffer = bytearray()

    def send(self, *parts: Headers | bytes, end: bool) -> None:
        self._buffer += b"".join(part for part in parts if isinstance(part, bytes))
        for message in calls.messages_in(self._buffer):
            self._log.take(messages.parse("Output", message).data)

    def cancel(self) -> None:
        """The provider has ended, which its other calls report."""
