"""Everything that the sandbox knows, and the changes that requests and behaviours make to it."""

from collections.abc import Callable
from typing import Any

from trueplan.sandbox.behaviour import behaviour_for
from trueplan.sandbox.documents import clone, fill, guid_for
from trueplan.sandbox.messages import Json
from trueplan.sandbox.namespaces import Namespaces
from trueplan.sandbox.paths import spelled_type, type_of
from trueplan.sandbox.store import Store

SUBSCRIPTION = "00000000-0000-4000-8000-000000000001"
TENANT = "00000000-0000-4000-8000-0000000000aa"


class Cloud:
    def __init__(self, url: str) -> None:
        self.url = url
        self.store = Store()
        self.namespaces = Namespaces()
        self.policies: list[Callable[[Json], None]] = []
        self.results: list[Any] = []  # What each POST answered, for clients that poll its operation.
        self.page_size = 1000

    def put(self, path: str, body: Json) -> Json:
        """Store a resource as its service would, whatever locks exist and whether or not its parent does."""
        behaviour = behaviour_for(type_of(path))
        previous = self.store.get(path)
        path = previous["id"] if previous else path  # The first spelling stays.
        resource = {**clone(body), "id": path, "name": path.rpartition("/")[2], "type": spelled_type(path)}
        fill(resource, behaviour.defaults)
        fill(resource, {"properties": {"provisioningState": "Succeeded"}})
        _assign_identity(resource)
        behaviour.write(self, resource, previous)
        for policy in self.policies:
            policy(resource)
        self.store.add(path, resource)
        if previous is None:
            for name, child in behaviour.children.items():
                self.put(f"{path}/{name}", child)
        return resource

    def show(self, resource: Json) -> Json:
        """A stored resource as a GET answers it."""
        return behaviour_for(type_of(resource["id"])).read(self, resource)

    def delete(self, path: str) -> bool:
        """Delete a resource and all below it, unless its service refuses. False if there was none."""
        resource = self.store.get(path)
        if resource is None:
            return False
        behaviour_for(type_of(path)).delete(self, resource)
        self.store.remove(path)
        return True


def _assign_identity(resource: Json) -> None:
    identity = resource.get("identity")
    if isinstance(identity, dict) and "systemassigned" in str(identity.get("type")).lower():
        identity.update(principalId=guid_for(resource["id"], "principal"), tenantId=TENANT)
