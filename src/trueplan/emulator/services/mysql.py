"""MySQL flexible servers."""

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.documents import dig
from trueplan.emulator.messages import Json


class Server(Behaviour):
    type = "Microsoft.DBforMySQL/flexibleServers"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        if not dig(resource, "identity", "userAssignedIdentities"):
            resource.pop("identity", None)
