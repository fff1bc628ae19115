"""Accepts the engine's connections and answers their calls."""

import contextlib
import errno
import socket
import threading
from collections.abc import Callable
from functools import cache, partial

from trueplan.errors import UserError
from trueplan.plugin import messages
from trueplan.plugin.router import Session, WouldWait
from trueplan.plugin.transport import calls
from trueplan.plugin.transport.calls import CallError, Collector
from trueplan.plugin.transport.headers import Headers
from trueplan.plugin.transport.http2 import Connection, Receiver, Stream

_RETRY_SECONDS = 0.1


class Server:
    def __init__(self, listener: socket.socket, open_session: Callable[[socket.socket], Session]) -> None:
        self.failures: list[UserError] = []
        self._listener = listener
        self._open_session = open_session
        self._connections: list[Connection] = []
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        _in_background(self._accept_connections)

    def stop(self) -> None:
        self._stopped.set()
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        for connection in self._connections:
            connection.close()

    def _accept_connections(self) -> None:
        while not self._stopped.is_set():
            try:
                peer, _ = self._listener.accept()
            except OSError as error:
                # The connection stays in the queue, and a descriptor may be free in a moment.
                if error.errno == errno.EMFILE and not self.failures:
                    self._failure(error)
                self._stopped.wait(_RETRY_SECONDS)
            else:
                # The engine also connects just to see whether anyone listens. That needs no session.
                session = cache(partial(self._session_for, peer))
                self._connections.append(Connection(peer, partial(self._accept_call, session)))

    def _session_for(self, peer: socket.socket) -> Session:
        with self._lock:
            return self._open_session(peer)

    def _accept_call(self, session: Callable[[], Session], stream: Stream, headers: Headers) -> Receiver:
        method = dict(headers).get(b":path", b"").decode(errors="replace")
        try:
            if method in messages.UNARY:
                return Collector(partial(self._take, session(), stream, method, headers), is_response=False)
            # These two stay open: without an open call the engine drops an idle connection, and later dials
            # again without configuring the provider.
            if method not in (messages.STDIO, messages.BROKER):
                return session().client().connection().open(_Answers(stream), headers, end=False)
        except Exception as error:
            calls.respond(stream, self._failure(error))
        return Collector(lambda _: None, is_response=False)

    def _take(
        self, session: Session, stream: Stream, method: str, headers: Headers, request: bytes | CallError
    ) -> None:
        """Most calls are forwarded at once and need no second one, and so no thread of their own."""

        def work(first: bytes | None = None) -> None:
            self._answer(stream, partial(session.call, method, data, first))

        def answered(first: bytes | CallError) -> None:
            if isinstance(first, CallError):
                calls.respond(stream, first)
                return
            try:
                self._answer(stream, partial(session.call, method, data, first, may_wait=False))
            except WouldWait:
                _in_background(partial(work, first))

        if isinstance(request, CallError):
            calls.respond(stream, request)
            return
        data = request
        try:
            if client := session.first_stop(method, data):
                client.start_call(headers, data, answered)
            else:
                _in_background(work)
        except Exception as error:
            calls.respond(stream, self._failure(error))

    def _answer(self, stream: Stream, produce: Callable[[], bytes]) -> None:
        try:
            calls.respond(stream, produce())
        except Exception as error:
            calls.respond(stream, self._failure(error))

    def _failure(self, error: Exception) -> CallError:
        if isinstance(error, CallError):
            return error
        if isinstance(error, OSError) and error.errno == errno.EMFILE:
            error = UserError("trueplan has too many open files.", "Raise the limit with `ulimit -n`.")
        if not isinstance(error, UserError):
            # An exception's text may quote a sensitive value.
            error = UserError(
                f"The relay failed with {type(error).__name__}. This is a bug in trueplan.",
                "To go on without trueplan, set TRUEPLAN_DISABLE=all. Please report it.",
            )
        self.failures.append(error)
        return CallError.of(calls.INTERNAL, f"trueplan: {error}")


class _Answers:
    """The provider's side of a call that is relayed frame by frame."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._ended = False

    def send(self, *parts: Headers | bytes, end: bool) -> None:
        self._ended = end
        self._stream.send(*parts, end=end)

    def cancel(self) -> None:
        # A server may reset a stream that it has answered in full, and that answer may still be on its way.
        if not self._ended:
            self._stream.cancel()


def _in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()
