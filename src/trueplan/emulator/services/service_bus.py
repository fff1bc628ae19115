"""Service Bus namespaces and subscriptions, with the children that Azure makes for them."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import Json


class Namespace(Behaviour):
    type = "Microsoft.ServiceBus/namespaces"
    children: ClassVar[dict[str, Json]] = {
        "authorizationRules/RootManageSharedAccessKey": {
            "properties": {"rights": ["Listen", "Manage", "Send"]}
        },
        "networkRuleSets/default": {
            "properties": {"defaultAction": "Allow", "publicNetworkAccess": "Enabled"}
        },
    }


class Subscription(Behaviour):
    type = f"{Namespace.type}/topics/subscriptions"
    children: ClassVar[dict[str, Json]] = {
        "rules/$Default": {"properties": {"filterType": "SqlFilter", "sqlFilter": {"sqlExpression": "1=1"}}}
    }

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        if not resource["properties"].get("isClientAffine"):
            resource["properties"].pop("clientAffineProperties", None)
