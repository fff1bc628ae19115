"""Synapse's alert policies, whose ID other resources store as Azure spells it."""

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import Json


class WorkspacePolicy(Behaviour):
    type = "Microsoft.Synapse/workspaces/securityAlertPolicies"

    def read(self, cloud: Cloud, resource: Json) -> Json:
        return {**resource, "id": f"{resource['id'].rpartition('/')[0]}/Default", "name": "Default"}


class PoolPolicy(WorkspacePolicy):
    type = "Microsoft.Synapse/workspaces/sqlPools/securityAlertPolicies"
