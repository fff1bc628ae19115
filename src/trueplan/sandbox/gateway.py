"""The emulator over a memory store, with a log of requests, faults, latency and throttling."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable

from trueplan.emulator.gateway import Gateway
from trueplan.emulator.hosts import PUBLIC_SUFFIXES, PUBLIC_URL
from trueplan.emulator.messages import Request, Response
from trueplan.emulator.store import MemoryStore
from trueplan.sandbox.behaviour import behaviour_for
from trueplan.sandbox.faults import Fault
from trueplan.sandbox.throttling import Throttle

_LOG_LENGTH = 200_000


class SandboxGateway(Gateway):
    """The gateway of one sandbox."""

    def __init__(self, port: int, public_names: bool = False) -> None:
        self.store = MemoryStore()
        super().__init__(self.store, port, url=PUBLIC_URL if public_names else "")
        if public_names:
            self.cloud.suffixes.update(PUBLIC_SUFFIXES)
        self.cloud.behaviour_for = behaviour_for
        # Keeps a test's direct changes apart from requests. Nothing waits while it holds this.
        self.guard = threading.RLock()
        self.log: deque[Request] = deque(maxlen=_LOG_LENGTH)
        self.faults: list[Fault] = []
        self.observers: list[Callable[[Request], None]] = []
        self.latency = 0.0
        self.throttle: Throttle | None = None

    async def handle(self, request: Request) -> Response:
        with self.guard:
            self.log.append(request)
            fault = next((each for each in self.faults if each.take(request)), None)
        if delay := self.latency + (fault.delay if fault else 0):
            await asyncio.sleep(delay)
        with self.guard:
            refusal = (fault and fault.response()) or (self.throttle and self.throttle.refusal(request))
            response = (refusal or self.answer(request)).encoded()
            request.status = response.status
            for observer in self.observers:
                observer(request)
        return response
