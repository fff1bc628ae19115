"""IoT hubs."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.messages import Json

_OWNER = {
    "keyName": "iothubowner",
    "primaryKey": "sandbox-primary",
    "secondaryKey": "sandbox-secondary",
    "rights": "RegistryWrite, ServiceConnect, DeviceConnect",
}


class Hub(Behaviour):
    type = "Microsoft.Devices/iotHubs"
    defaults: ClassVar[Json] = {
        "sku": {"name": "S1", "capacity": 1},
        "properties": {
            "state": "Active",
            "eventHubEndpoints": {
                "events": {
                    "endpoint": "sb://servicebus.invalid/",
                    "partitionCount": 4,
                    "retentionTimeInDays": 1,
                }
            },
        },
    }
    actions: ClassVar[Json] = {"listkeys": {"value": [_OWNER]}}
