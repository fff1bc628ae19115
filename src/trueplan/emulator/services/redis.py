"""Redis caches."""

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import ArmError, Json


class Cache(Behaviour):
    type = "Microsoft.Cache/redis"

    def delete(self, cloud: Cloud, resource: Json) -> None:
        if cloud.show(resource)["properties"].get("linkedServers"):
            message = f"Cannot delete '{resource['name']}' since it has linked servers associated with it."
            raise ArmError(400, "BadRequest", message)
