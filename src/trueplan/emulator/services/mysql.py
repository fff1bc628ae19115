"""MySQL flexible servers."""

from typing import Any

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.documents import dig
from trueplan.emulator.messages import Json, Request


class Server(Behaviour):
    type = "Microsoft.DBforMySQL/flexibleServers"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        if not dig(resource, "identity", "userAssignedIdentities"):
            resource.pop("identity", None)

    def post(self, cloud: Cloud, resource: Json, request: Request) -> Any:
        properties = resource["properties"]
        if request.action == "failover":
            standby = properties["highAvailability"]
            zones = standby["standbyAvailabilityZone"], properties["availabilityZone"]
            properties["availabilityZone"], standby["standbyAvailabilityZone"] = zones
        return {}
