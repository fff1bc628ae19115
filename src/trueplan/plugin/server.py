"""Serves the engine's connections with gRPC.

gRPC cannot tell Unix connections apart, because their far ends have no name. So each accepted connection is
joined to the gRPC server through a socket that has one.
"""

import contextlib
import itertools
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn

import grpc

from trueplan.errors import UserError
from trueplan.plugin import messages
from trueplan.plugin.client import GRPC_OPTIONS, unix_target
from trueplan.plugin.router import Session

# Threads are made as needed. Each call in flight takes one, and each connection two more.
_THREADS = 10_000
_CHUNK = 1 << 18


class Server(grpc.GenericRpcHandler):
    def __init__(
        self, listener: socket.socket, folder: Path, open_session: Callable[[socket.socket], Session]
    ) -> None:
        self.failures: list[UserError] = []
        self._listener = listener
        self._folder = folder
        self._open_session = cache(open_session)
        self._connections: dict[str, socket.socket] = {}
        self._handler_for = cache(self._make_handler)
        self._lock = threading.Lock()
        self._server = grpc.server(ThreadPoolExecutor(_THREADS), handlers=[self], options=GRPC_OPTIONS)
        self._server.add_insecure_port(unix_target(str(folder / "grpc")))
        self._server.start()
        _in_background(self._accept)

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
        return self._handler_for(handler_call_details.method)

    def stop(self) -> None:
        for each in (self._listener, *self._connections.values()):
            _hang_up(each)
        self._server.stop(None)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            for name in map(str, itertools.count()):
                outer, _ = self._listener.accept()
                self._connections[name] = outer
                inner = socket.socket(socket.AF_UNIX)
                inner.bind(str(self._folder / name))
                inner.connect(str(self._folder / "grpc"))
                _in_background(partial(_copy, outer, inner))
                _in_background(partial(_copy, inner, outer))

    def _make_handler(self, method: str) -> Any:
        if method in messages.UNARY:
            return grpc.unary_unary_rpc_method_handler(partial(self._unary, method))
        if method in (messages.STDIO, messages.BROKER):
            return grpc.stream_stream_rpc_method_handler(_hold_open)
        return grpc.stream_stream_rpc_method_handler(partial(self._stream, method))

    def _unary(self, method: str, request: bytes, context: grpc.ServicerContext) -> bytes:
        try:
            return self._session(context).call(method, request)
        except Exception as error:
            self._fail(error, context)

    def _stream(
        self, method: str, requests: Iterator[bytes], context: grpc.ServicerContext
    ) -> Iterator[bytes]:
        try:
            responses = self._session(context).stream(method, requests)
            context.add_callback(responses.cancel)
            yield from responses
        except Exception as error:
            self._fail(error, context)

    def _session(self, context: grpc.ServicerContext) -> Session:
        with self._lock:
            return self._open_session(self._connections[context.peer().rpartition("/")[2]])

    def _fail(self, error: Exception, context: grpc.ServicerContext) -> NoReturn:
        if isinstance(error, grpc.RpcError):
            context.abort(error.code(), error.details() or "")
        if not isinstance(error, UserError):
            # An exception's text may quote a sensitive value.
            error = UserError(
                f"The relay failed with {type(error).__name__}. This is a bug in trueplan.",
                "To go on without trueplan, set TRUEPLAN_DISABLE=all. Please report it.",
            )
        self.failures.append(error)
        context.abort(grpc.StatusCode.INTERNAL, f"trueplan: {error}")


def _hold_open(_requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
    """With no call open, the engine drops an idle connection and later dials again, without configuring."""
    ended = threading.Event()
    if context.add_callback(ended.set):
        ended.wait()
    yield from ()


def _copy(source: socket.socket, target: socket.socket) -> None:
    buffer = memoryview(bytearray(_CHUNK))
    with contextlib.suppress(OSError):
        while length := source.recv_into(buffer):
            target.sendall(buffer[:length])
    _hang_up(target)


def _hang_up(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()
