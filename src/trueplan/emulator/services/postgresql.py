"""PostgreSQL flexible servers and their parameters."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import Json

# A few of the parameters that take effect only after a restart.
_STATIC = ("max_connections", "shared_buffers", "shared_preload_libraries", "wal_level")


class Server(Behaviour):
    type = "Microsoft.DBforPostgreSQL/flexibleServers"
    defaults: ClassVar[Json] = {"properties": {"state": "Ready"}}


class VirtualEndpoint(Behaviour):
    """It is sent its replica, and answers with the primary server too."""

    type = f"{Server.type}/virtualEndpoints"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        members = [resource["id"].split("/")[-3], *(resource["properties"].get("members") or ())]
        resource["properties"]["members"] = list(dict.fromkeys(members))


class Configuration(Behaviour):
    type = "Microsoft.DBforPostgreSQL/flexibleServers/configurations"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        resource["properties"].update(isDynamicConfig=resource["name"] not in _STATIC, isReadOnly=False)
