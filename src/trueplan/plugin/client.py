"""Calls a provider process."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import grpc

from trueplan.plugin import messages
from trueplan.plugin.process import ProviderProcess

_NEVER = 2**31 - 1
# No limit on sizes, and nothing that could end a call that runs for hours. Used on both sides of the relay.
GRPC_OPTIONS = (
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
    ("grpc.keepalive_time_ms", _NEVER),
    ("grpc.client_idle_timeout_ms", _NEVER),
    ("grpc.http2.max_ping_strikes", 0),
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 1 << 24),
    ("grpc.enable_http_proxy", 0),
    # A write must never be sent twice.
    ("grpc.enable_retries", 0),
    ("grpc.default_authority", "localhost"),
)


def unix_target(path: str) -> str:
    return f"unix:{quote(path, errors='surrogateescape')}"


class Client:
    def __init__(self, process: ProviderProcess) -> None:
        self.process = process
        self._lock = threading.Lock()
        self._channel: grpc.Channel | None = None
        self._methods: dict[str, Any] = {}

    def call(self, method: str, request: bytes) -> bytes:
        """Raises grpc.RpcError as the provider does."""
        if method not in self._methods:
            self._methods[method] = self._connected().unary_unary(method)
        response: bytes = self._methods[method](request)
        return response

    def stream(self, method: str, requests: Iterator[bytes]) -> Any:
        call: Any = self._connected().stream_stream(method)
        return call(requests)

    def end(self) -> None:
        self.process.end()
        if self._channel:
            self._channel.close()

    def _connected(self) -> grpc.Channel:
        with self._lock:
            if self._channel is None:
                self._channel = grpc.insecure_channel(unix_target(self.process.await_socket()), GRPC_OPTIONS)
                threading.Thread(target=self._drain_output, args=(self._channel,), daemon=True).start()
            return self._channel

    def _drain_output(self, channel: grpc.Channel) -> None:
        """What a provider prints comes through a stream, and it blocks if nobody reads that."""
        with contextlib.suppress(grpc.RpcError, ValueError):
            output: Any = channel.unary_stream(messages.STDIO)
            for chunk in output(b""):
                self.process.log.take(messages.parse("Output", chunk).data)
