"""Takes each HTTP request through the log, the faults, sign-in and Resource Manager."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable
from urllib.parse import parse_qsl

import msgspec
from aiohttp import web

from trueplan.sandbox import resources
from trueplan.sandbox.cloud import Cloud
from trueplan.sandbox.faults import Fault
from trueplan.sandbox.messages import ArmError, Request, Response
from trueplan.sandbox.server import Server
from trueplan.sandbox.signin import SignIn, is_token_request, without_secrets

_LOG_LENGTH = 200_000


class Gateway:
    def __init__(self, port: int) -> None:
        self.guard = threading.RLock()  # Held by whichever thread touches the cloud or the log.
        self.log: deque[Request] = deque(maxlen=_LOG_LENGTH)
        self.faults: list[Fault] = []
        self.observers: list[Callable[[Request], None]] = []
        self.latency = 0.0
        with self.guard:
            self.server = Server(self._serve, port)
            self.cloud = Cloud(f"https://{self.server.address}")
            self._sign_in = SignIn(self.cloud.url)

    async def _serve(self, incoming: web.BaseRequest) -> web.Response:
        content = await incoming.content.read()
        path = "".join(f"/{segment}" for segment in incoming.path.split("/") if segment)
        with self.guard:
            client = self._sign_in.client_of(incoming.headers.get("Authorization", ""))
            request = Request(incoming.method, path, dict(incoming.query), _decoded(path, content), client)
            self.log.append(request)
            fault = next((each for each in self.faults if each.take(request)), None)
        if delay := self.latency + (fault.delay if fault else 0):
            await asyncio.sleep(delay)
        with self.guard:
            response = (fault and fault.response()) or self._answer(request)
            body = None if response.body is None else msgspec.json.encode(response.body)
            request.status = response.status
            for observer in self.observers:
                observer(request)
        if response.delay:
            await asyncio.sleep(response.delay)
        headers = {"Content-Type": "application/json; charset=utf-8", **response.headers}
        return web.Response(status=response.status, body=body, headers=headers)

    def _answer(self, request: Request) -> Response:
        try:
            return self._sign_in.route(request) or resources.route(self.cloud, request)
        except ArmError as error:
            return error.response()
        except Exception as error:
            # Not a 500, which azurerm would retry for many minutes before showing the cause.
            logging.getLogger(__name__).exception("Failed on %s %s", request.method, request.path)
            return ArmError(400, "SandboxError", f"The sandbox failed on this request: {error!r}").response()


def _decoded(path: str, content: bytes) -> object:
    """JSON, a sign-in form, or else the text itself, which a write then refuses."""
    if not content:
        return None
    if is_token_request(path):
        return without_secrets(dict(parse_qsl(content.decode(errors="replace"))))
    try:
        return msgspec.json.decode(content)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return content.decode(errors="replace")
