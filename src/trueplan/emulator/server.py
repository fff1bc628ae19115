"""HTTPS on loopback, served from a background thread."""

import asyncio
import socket
import ssl
import tempfile
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path

import trustme
from aiohttp import web

from trueplan.errors import UserError

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

_HOST = "127.0.0.1"


class Server:
    """Holds its port from the moment it is made, and serves from `start` until `close`."""

    def __init__(self, handler: Handler, port: int) -> None:
        try:
            listener = socket.create_server((_HOST, port), backlog=512)
        except (OSError, OverflowError) as error:
            raise UserError(
                f"The sandbox cannot listen on port {port}: {error}.",
                "Choose another port, or 0 for any free one.",
            ) from error
        self.address = f"{_HOST}:{listener.getsockname()[1]}"

        # The authority's key stays in memory and ends with this process.
        authority = trustme.CA(organization_name="trueplan sandbox")
        self._folder = tempfile.TemporaryDirectory(prefix="trueplan-sandbox-")
        self.certificate = Path(self._folder.name, "ca.pem")
        authority.cert_pem.write_to_path(self.certificate)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(_HOST, "localhost").configure_cert(context)

        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(handler, listener, context), daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()
        self._folder.cleanup()

    def _run(self, handler: Handler, listener: socket.socket, context: ssl.SSLContext) -> None:
        with self._runner:
            self._runner.run(self._serve(handler, listener, context))

    async def _serve(self, handler: Handler, listener: socket.socket, context: ssl.SSLContext) -> None:
        http = web.Server(handler, access_log=None)
        listening = await self._loop.create_server(http, sock=listener, ssl=context)
        await self._closing.wait()
        listening.close()
        # Abort, since a polite close would wait for idle clients and for requests that were told to hang.
        for connection in http.connections:
            if connection.transport is not None:
                connection.transport.abort()
        await asyncio.sleep(0)
