"""The behaviour of resources that Azure does not delete while another uses them."""

from typing import ClassVar

import msgspec

from trueplan.arm.ids import fold
from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import ArmError, Json


class Attachable(Behaviour):
    """A resource that cannot be deleted while one of certain types holds its ID."""

    used_by: ClassVar[tuple[str, ...]] = ()
    refusal: ClassVar[str] = ""

    def delete(self, cloud: Cloud, resource: Json) -> None:
        quoted = f'"{fold(resource["id"])}"'
        for user in (each for kind in self.used_by for each in cloud.store.of_type(kind)):
            if quoted in fold(msgspec.json.encode(user["properties"]).decode()):
                message = f"{resource['name']} is in use by {user['id']} and cannot be deleted."
                raise ArmError(400, self.refusal, message)
