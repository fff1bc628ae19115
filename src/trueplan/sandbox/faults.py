"""Answers that a test puts in the place of the real ones."""

import math
import re
import threading
from dataclasses import dataclass, field
from http import HTTPStatus

from trueplan.emulator.messages import ArmError, Request, Response


@dataclass
class Fault:
    """An error or a delay for the requests that match."""

    method: str  # Or "*".
    path: str  # A regular expression, searched for in any letter case.
    status: int | None = None  # None: handle the request as usual, after the delay.
    delay: float = 0
    times: float = math.inf
    retry_after: int | None = None
    reached: threading.Event = field(default_factory=threading.Event)  # Set when a request has met it.

    def take(self, request: Request) -> bool:
        """Whether the request meets this fault, which uses up one of its times."""
        if self.times <= 0 or self.method not in ("*", request.method):
            return False
        if not re.search(self.path, request.path, re.IGNORECASE):
            return False
        self.times -= 1
        self.reached.set()
        return True

    def lift(self) -> None:
        """Let later requests pass."""
        self.times = 0

    def response(self) -> Response | None:
        if self.status is None:
            return None
        code = HTTPStatus(self.status).phrase.replace(" ", "")
        response = ArmError(self.status, code, "The sandbox was told to fail this request.").response()
        if self.retry_after is not None:
            response.headers["Retry-After"] = str(self.retry_after)
        return response
