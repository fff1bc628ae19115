"""Event Hubs and Relay, with the children that Azure makes for them."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import Json

_ROOT_RULE = {
    "authorizationRules/RootManageSharedAccessKey": {"properties": {"rights": ["Listen", "Manage", "Send"]}}
}


class Namespace(Behaviour):
    type = "Microsoft.EventHub/namespaces"
    defaults: ClassVar[Json] = {
        "sku": {"name": "Standard", "capacity": 1},
        "properties": {
            "isAutoInflateEnabled": False,
            "maximumThroughputUnits": 0,
            "minimumTlsVersion": "1.2",
        },
    }
    children: ClassVar[dict[str, Json]] = {
        **_ROOT_RULE,
        "networkRuleSets/default": {
            "properties": {"defaultAction": "Allow", "publicNetworkAccess": "Enabled"}
        },
    }


class Hub(Behaviour):
    type = "Microsoft.EventHub/namespaces/eventhubs"
    defaults: ClassVar[Json] = {"properties": {"status": "Active", "partitionCount": 4}}
    children: ClassVar[dict[str, Json]] = {"consumergroups/$Default": {}}

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        properties = resource["properties"]
        properties["partitionIds"] = [str(number) for number in range(properties["partitionCount"])]


class Relay(Behaviour):
    type = "Microsoft.Relay/namespaces"
    children: ClassVar[dict[str, Json]] = _ROOT_RULE
