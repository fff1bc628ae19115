"""PostgreSQL flexible servers and their parameters."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import Json, Request, Response
from trueplan.emulator.paths import parent_of
from trueplan.emulator.resources import finished, require

# A few of the parameters that take effect only after a restart.
_STATIC = ("max_connections", "shared_buffers", "shared_preload_libraries", "wal_level")


class Server(Behaviour):
    type = "Microsoft.DBforPostgreSQL/flexibleServers"
    write_status = 202
    defaults: ClassVar[Json] = {"properties": {"state": "Ready"}}


class Restart(Behaviour):
    """The client accepts no answer to this action but 202."""

    type = f"{Server.type}/restart"

    def route(self, cloud: Cloud, request: Request) -> Response | None:
        require(cloud, parent_of(request.path))
        return finished(cloud, 202, None)


class Configuration(Behaviour):
    type = "Microsoft.DBforPostgreSQL/flexibleServers/configurations"
    write_status = 202

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        resource["properties"].update(isDynamicConfig=resource["name"] not in _STATIC, isReadOnly=False)
