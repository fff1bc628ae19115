"""A loopback server with canned answers, for what the sandbox does not imitate."""

import json
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import trustme


class Call(NamedTuple):
    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    form: dict[str, str]


class Answer(NamedTuple):
    body: Any  # Bytes are sent as they are, and anything else as JSON.
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()


@dataclass
class Stub:
    url: str = ""
    answers: dict[str, Answer] = field(default_factory=dict)  # By path.
    calls: list[Call] = field(default_factory=list)


@contextmanager
def serving(authority: trustme.CA | None = None) -> Iterator[Stub]:
    """Serve HTTPS with a certificate from `authority`, or else plain HTTP."""
    stub = Stub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urlsplit(self.path)
            form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
            stub.calls.append(
                Call(self.command, url.path, dict(parse_qsl(url.query)), dict(self.headers), form)
            )
            body, status, headers = stub.answers.get(url.path, Answer({}, 404))
            self.send_response(status)
            for header in (("Content-Type", "application/json"), *headers):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def do_POST(self) -> None:
            self.do_GET()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if authority:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert("127.0.0.1").configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        stub.url = f"{'https' if authority else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield stub
        finally:
            server.shutdown()
