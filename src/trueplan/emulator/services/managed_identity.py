"""User-assigned identities. Their federated credentials are plain children."""

import uuid

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import TENANT, Cloud
from trueplan.emulator.messages import Json


class UserAssignedIdentity(Behaviour):
    type = "Microsoft.ManagedIdentity/userAssignedIdentities"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        # An identity made again under the same name is a new principal.
        for name in ("principalId", "clientId"):
            resource["properties"][name] = previous["properties"][name] if previous else str(uuid.uuid4())
        resource["properties"]["tenantId"] = TENANT
