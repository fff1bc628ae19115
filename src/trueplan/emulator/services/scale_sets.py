"""Virtual machine scale sets, whose instances fall behind at each write until they are upgraded."""

from typing import Any

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.documents import dig
from trueplan.emulator.messages import Json, Request
from trueplan.emulator.services.virtual_machines import drop_empty_capabilities


class ScaleSet(Behaviour):
    type = "Microsoft.Compute/virtualMachineScaleSets"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        drop_empty_capabilities(resource)
        capacity = dig(resource, "sku", "capacity") or 0
        instances = cloud.store.members(f"{resource['id']}/virtualMachines")
        for instance in instances[capacity:]:
            cloud.store.remove(instance["id"])
        for number in range(capacity):
            _put_instance(cloud, resource, str(number), current=number >= len(instances))

    def post(self, cloud: Cloud, resource: Json, request: Request) -> Any:
        if request.action == "manualupgrade":
            for number in dig(request.body, "instanceIds") or ():
                _put_instance(cloud, resource, number, current=True)
        return {}


def _put_instance(cloud: Cloud, scale_set: Json, number: str, *, current: bool) -> None:
    body = {"instanceId": number, "properties": {"latestModelApplied": current}}
    cloud.put(f"{scale_set['id']}/virtualMachines/{number}", body)
