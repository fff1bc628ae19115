"""Azure Data Explorer clusters and databases."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.messages import Json


class Cluster(Behaviour):
    type = "Microsoft.Kusto/clusters"
    defaults: ClassVar[Json] = {
        "sku": {"name": "Standard_D13_v2", "tier": "Standard", "capacity": 2},
        "properties": {
            "enableAutoStop": True,
            "publicIPType": "IPv4",
            "publicNetworkAccess": "Enabled",
            "restrictOutboundNetworkAccess": "Disabled",
            "state": "Running",
        },
    }


class Database(Behaviour):
    type = "Microsoft.Kusto/clusters/databases"
    defaults: ClassVar[Json] = {"kind": "ReadWrite"}
