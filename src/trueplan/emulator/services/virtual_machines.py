"""Virtual machines, their power state and their managed disks."""

from typing import Any, ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.documents import dig
from trueplan.emulator.messages import ArmError, Json, Request
from trueplan.emulator.paths import group_of

_POWER_STATES = {"start": "running", "restart": "running", "poweroff": "stopped", "deallocate": "deallocated"}


class VirtualMachine(Behaviour):
    type = "Microsoft.Compute/virtualMachines"
    children: ClassVar[dict[str, Json]] = {"instanceView": {"statuses": [{"code": "PowerState/running"}]}}

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        drop_empty_capabilities(resource)
        if os_disk := dig(resource, "properties", "storageProfile", "osDisk"):
            _provide_os_disk(cloud, resource, os_disk)
        for disk in _disks(cloud, previous):
            disk.pop("managedBy", None)
        for disk in _disks(cloud, resource):
            disk["managedBy"] = resource["id"]

    def delete(self, cloud: Cloud, resource: Json) -> None:
        for disk in _disks(cloud, resource):
            disk.pop("managedBy", None)

    def post(self, cloud: Cloud, resource: Json, request: Request) -> Any:
        if state := _POWER_STATES.get(request.action):
            cloud.put(f"{resource['id']}/instanceView", {"statuses": [{"code": f"PowerState/{state}"}]})
        return {}


class Disk(Behaviour):
    type = "Microsoft.Compute/disks"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        if previous and "managedBy" in previous:
            resource["managedBy"] = previous["managedBy"]

    def delete(self, cloud: Cloud, resource: Json) -> None:
        if machine := resource.get("managedBy"):
            raise ArmError(
                409, "OperationNotAllowed", f"Disk {resource['name']} is attached to VM {machine}."
            )


def drop_empty_capabilities(resource: Json) -> None:
    """azurerm always sends this object, and would read an empty one back as a block to remove."""
    if not resource["properties"].get("additionalCapabilities"):
        resource["properties"].pop("additionalCapabilities", None)


def _provide_os_disk(cloud: Cloud, machine: Json, os_disk: Json) -> None:
    """Make the managed disk for a machine that starts from an image."""
    managed = os_disk.setdefault("managedDisk", {})
    if managed.get("id"):
        os_disk["name"] = managed["id"].rpartition("/")[2]
        return
    os_disk["name"] = os_disk.get("name") or f"{machine['name']}_OsDisk_1"
    managed["id"] = f"{group_of(machine['id'])}/providers/{Disk.type}/{os_disk['name']}"
    properties = {"osType": os_disk.get("osType"), "diskSizeGB": os_disk.get("diskSizeGB") or 30}
    sku = {"name": managed.get("storageAccountType")}
    cloud.put(managed["id"], {"location": machine.get("location"), "sku": sku, "properties": properties})


def _disks(cloud: Cloud, machine: Json | None) -> list[Json]:
    storage = dig(machine, "properties", "storageProfile") or {}
    ids = [
        dig(each, "managedDisk", "id") for each in (storage.get("osDisk"), *(storage.get("dataDisks") or ()))
    ]
    return [disk for each in ids if each and (disk := cloud.store.get(each))]
