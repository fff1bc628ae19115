"""Role assignments and role definitions. Nothing is ever denied for lack of a role."""

import re
from datetime import UTC, datetime
from typing import ClassVar

from trueplan.azure.ids import fold
from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.documents import guid_for
from trueplan.emulator.listing import page
from trueplan.emulator.messages import ArmError, Json, Request, Response
from trueplan.emulator.paths import is_collection, parent_of, resource_id

_DEFINITIONS = "/providers/Microsoft.Authorization/roleDefinitions"
BUILT_IN_ROLES = {
    "8e3af657-a8ff-443c-a75c-2fe8c4bcb635": "Owner",
    "b24988ac-6180-42a0-ab88-20f7382dd24c": "Contributor",
    "acdd72a7-3385-48ef-bd42-f606fba81ae7": "Reader",
    "18d7d88d-d35e-4fb5-a5c3-7773c20a72d9": "User Access Administrator",
    "4d97b98b-1d4f-4787-a291-c67834d212e7": "Network Contributor",
    "7f951dda-4ed3-4680-a7ca-43fe172d538d": "AcrPull",
    "8311e382-0749-4cb8-b61a-304f252e45ec": "AcrPush",
    "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1": "Storage Blob Data Reader",
    "ba92f5b4-2d11-453d-a403-e96b0029c9fe": "Storage Blob Data Contributor",
    "4633458b-17de-408a-b874-0445c86b69e6": "Key Vault Secrets User",
}


class Assignment(Behaviour):
    type = "Microsoft.Authorization/roleAssignments"
    write_status = 201
    defaults: ClassVar[Json] = {"properties": {"principalType": "ServicePrincipal"}}

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        properties = resource["properties"]
        properties.setdefault("scope", parent_of(resource["id"]))
        role = properties.get("roleDefinitionId", "").rpartition("/")[2]
        properties["roleDefinitionId"] = _definition_id(resource["id"], role)


class Definition(Behaviour):
    """A definition belongs to the tenant: it is stored once and can be read through any scope."""

    type = "Microsoft.Authorization/roleDefinitions"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        now = datetime.now(UTC).isoformat()
        resource["properties"].update(
            createdOn=previous["properties"]["createdOn"] if previous else now, updatedOn=now
        )

    def route(self, cloud: Cloud, request: Request) -> Response:
        if is_collection(request.path):
            return page(cloud, request, [_seen_from(request, each) for each in self._listed(cloud, request)])
        guid = request.action
        if request.method == "PUT":
            return Response(201, _seen_from(request, cloud.put(f"{_DEFINITIONS}/{guid}", request.body)))
        found = next((each for each in self._all(cloud) if fold(each["name"]) == guid), None)
        if request.method == "DELETE":
            return Response(200, found) if found and cloud.delete(found["id"]) else Response(204)
        if found is None:
            raise ArmError(404, "RoleDefinitionDoesNotExist", f"The role definition '{guid}' does not exist.")
        return Response(200, _seen_from(request, found))

    def _all(self, cloud: Cloud) -> list[Json]:
        return [*(_built_in(*each) for each in BUILT_IN_ROLES.items()), *cloud.store.of_type(self.type)]

    def _listed(self, cloud: Cloud, request: Request) -> list[Json]:
        wanted = re.fullmatch(r"roleName eq '(.*)'", request.query.get("$filter", ""))
        if wanted is None:
            return self._all(cloud)
        found = [each for each in self._all(cloud) if fold(each["properties"]["roleName"]) == fold(wanted[1])]
        # Azure has hundreds of built-in roles, so any other name that is asked for becomes one.
        return found or [cloud.put(f"{_DEFINITIONS}/{guid_for(wanted[1])}", _built_in("", wanted[1]))]


def _built_in(guid: str, name: str) -> Json:
    properties = {"roleName": name, "type": "BuiltInRole", "assignableScopes": ["/"], "permissions": []}
    return {"id": f"{_DEFINITIONS}/{guid}", "name": guid, "properties": properties}


def _seen_from(request: Request, definition: Json) -> Json:
    return {**definition, "id": _definition_id(request.path, definition["name"])}


def _definition_id(path: str, guid: str) -> str:
    """Within a subscription, Azure always answers with the subscription's prefix."""
    subscription = resource_id(path).subscription
    return f"{f'/subscriptions/{subscription}' if subscription else ''}{_DEFINITIONS}/{guid}"
