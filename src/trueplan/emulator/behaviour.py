"""What one resource type does beyond storing what it is sent.

To add a service, add a file to `services/` with a subclass of `Behaviour` for each type.
Nothing needs to list it.
"""

import importlib
import pkgutil
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from trueplan.arm.ids import fold
from trueplan.emulator import services
from trueplan.emulator.actions import usual_answer
from trueplan.emulator.messages import Json, Request, Response

if TYPE_CHECKING:
    from trueplan.emulator.cloud import Cloud


class Behaviour:
    """The methods may raise `ArmError` to refuse. Instances are shared, so state belongs in the cloud."""

    type: ClassVar[str] = ""  # As in "Microsoft.Network/virtualNetworks/subnets".
    defaults: ClassVar[Json] = {}  # Filled in wherever a write leaves them out.
    children: ClassVar[dict[str, Json]] = {}  # Made with the resource, by path: {"config/web": {...}}.
    actions: ClassVar[Json] = {}  # Fixed answers to POSTs, by action: {"listKeys": {...}}.
    inline: ClassVar[tuple[str, ...]] = ()  # Kinds of children that are also a list in its body.
    singletons: ClassVar[tuple[str, ...] | None] = None  # Names that exist unwritten, if the table is wrong.
    write_status: ClassVar[int] = 200  # For PUT and PATCH. With 200, the API's own status is chosen.

    def write(self, cloud: "Cloud", resource: Json, previous: Json | None) -> None:
        """Edit a resource before it is stored. It has its `id`, `name`, `properties` and defaults.

        What Azure was recorded to fill in is added afterwards, where there is still no value.
        """

    def read(self, cloud: "Cloud", resource: Json) -> Json:
        """What an answer shows of a stored resource. Do not edit the argument."""
        return resource

    def delete(self, cloud: "Cloud", resource: Json) -> None:
        """Runs before a delete of this resource, but not when it goes with its parent."""

    def retain(self, cloud: "Cloud", resource: Json) -> None:
        """Store what outlives this resource, whether it goes by itself or with its parent."""

    def post(self, cloud: "Cloud", resource: Json, request: Request) -> Any:
        """The body that answers an action on an existing resource."""
        fixed = next((body for name, body in self.actions.items() if fold(name) == request.action), None)
        return usual_answer(cloud, resource, request) if fixed is None else fixed

    def route(self, cloud: "Cloud", request: Request) -> Response | None:
        """Answer any request for this type or its collection in place of the usual handling."""
        return None


_PLAIN = Behaviour()


def behaviour_for(resource_type: str) -> Behaviour:
    """The behaviour of a type, given in lower case."""
    return discover(services).get(resource_type, _PLAIN)


@cache
def discover(package: ModuleType) -> dict[str, Behaviour]:
    """The behaviours that a package's modules define, by type in lower case."""
    found: dict[str, Behaviour] = {}
    for entry in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        for each in vars(importlib.import_module(entry.name)).values():
            defined_here = isinstance(each, type) and each.__module__ == entry.name
            if defined_here and issubclass(each, Behaviour) and each.type:
                if fold(each.type) in found:
                    raise TypeError(f"Two sandbox behaviours claim {each.type}; one is in {entry.name}.")
                found[fold(each.type)] = each()
    return found
