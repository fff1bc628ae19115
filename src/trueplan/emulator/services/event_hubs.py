"""Event Hubs namespaces and hubs, with the children that Azure makes for them."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import Json

_KEYS = {
    "primaryKey": "sandbox-primary",
    "secondaryKey": "sandbox-secondary",
    "primaryConnectionString": "Endpoint=sb://servicebus.invalid/;SharedAccessKey=sandbox-primary",
    "secondaryConnectionString": "Endpoint=sb://servicebus.invalid/;SharedAccessKey=sandbox-secondary",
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
        "authorizationRules/RootManageSharedAccessKey": {
            "properties": {"rights": ["Listen", "Manage", "Send"]}
        },
        "networkRuleSets/default": {
            "properties": {"defaultAction": "Allow", "publicNetworkAccess": "Enabled"}
        },
    }


class Hub(Behaviour):
    type = "Microsoft.EventHub/namespaces/eventhubs"
    defaults: ClassVar[Json] = {"properties": {"status": "Active", "partitionCount": 2}}
    children: ClassVar[dict[str, Json]] = {"consumergroups/$Default": {}}

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        properties = resource["properties"]
        properties["partitionIds"] = [str(number) for number in range(properties["partitionCount"])]


class NamespaceRule(Behaviour):
    type = "Microsoft.EventHub/namespaces/authorizationRules"
    actions: ClassVar[Json] = {"listKeys": _KEYS, "regenerateKeys": _KEYS}


class HubRule(NamespaceRule):
    type = "Microsoft.EventHub/namespaces/eventhubs/authorizationRules"
