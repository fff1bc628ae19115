"""Finds the data plane that a host name belongs to."""

from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import ArmError, Request, Response, mark_invented


def route(cloud: Cloud, request: Request) -> Response:
    mark_invented()
    raise ArmError(
        403,
        "HostNotServed",
        f"trueplan's proxy does not imitate {request.host}, and forwards nothing. "
        "To reach that host, add it to NO_PROXY.",
    )
