"""Resource Manager's limit on reads: a bucket for each client and subscription."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from trueplan.arm.ids import fold
from trueplan.emulator.messages import ArmError, Request, Response


@dataclass
class Throttle:
    """Token buckets of one size and refill rate."""

    size: int
    per_second: float
    clock: Callable[[], float] = time.monotonic
    # What each bucket held, and when.
    _buckets: dict[tuple[str | None, str], tuple[float, float]] = field(default_factory=dict)

    def refusal(self, request: Request) -> Response | None:
        """Count a read, or answer 429 if its bucket is empty."""
        if request.method not in ("GET", "HEAD") or not fold(request.path).startswith("/subscriptions/"):
            return None
        key, now = (request.client, fold(request.path.split("/")[2])), self.clock()
        held, then = self._buckets.get(key, (self.size, now))
        held = min(self.size, held + (now - then) * self.per_second)
        self._buckets[key] = (held - 1 if held >= 1 else held, now)
        if held >= 1:
            return None
        seconds = math.ceil((1 - held) / self.per_second)
        message = f"Too many reads in subscription '{key[1]}'. Try again after {seconds} seconds."
        response = ArmError(429, "SubscriptionRequestsThrottled", message).response()
        response.headers["Retry-After"] = str(seconds)
        return response
