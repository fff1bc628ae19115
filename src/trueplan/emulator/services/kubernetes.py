"""Kubernetes clusters. A node pool is both a child of its cluster and an entry in the cluster's body."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import Json, Request, Response
from trueplan.emulator.resources import finished


class Cluster(Behaviour):
    type = "Microsoft.ContainerService/managedClusters"
    actions: ClassVar[Json] = {
        "listClusterUserCredential": {"kubeconfigs": []},
        "listClusterAdminCredential": {"kubeconfigs": []},
    }

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        profiles = resource["properties"].pop("agentPoolProfiles", None) or ()
        if previous is None:  # Later, pools change only through their own IDs.
            for profile in profiles:
                cloud.put(f"{resource['id']}/agentPools/{profile.pop('name')}", {"properties": profile})

    def read(self, cloud: Cloud, resource: Json) -> Json:
        pools = cloud.store.members(f"{resource['id']}/agentPools")
        profiles = [{**pool["properties"], "name": pool["name"]} for pool in pools]
        return {**resource, "properties": {**resource["properties"], "agentPoolProfiles": profiles}}


class NodePool(Behaviour):
    type = f"{Cluster.type}/agentPools"

    def route(self, cloud: Cloud, request: Request) -> Response | None:
        # The client takes a 200 for a failed delete.
        if request.method == "DELETE" and cloud.delete(request.path):
            return finished(cloud, 202, None)
        return None
