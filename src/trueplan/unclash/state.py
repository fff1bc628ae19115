"""The registrations in what `state pull` prints."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from trueplan.catalog.registration import REGISTRATION_TYPE
from trueplan.errors import UserError
from trueplan.hcl.strings import quote

_STATE_VERSION = 4

Json = dict[str, Any]


class Registration(NamedTuple):
    address: str
    namespace: str
    # The provider configuration, as in `module.a.provider["registry.terraform.io/hashicorp/azurerm"].alias`.
    provider: str


class State:
    def __init__(self, data: bytes) -> None:
        try:
            self._document: Json = json.loads(data) if data.strip() else {"version": _STATE_VERSION}
            readable = self._document["version"] == _STATE_VERSION
        except (ValueError, TypeError, KeyError):
            readable = False
        if not readable:
            raise UserError(
                f"This is not a state of format {_STATE_VERSION}.",
                "See what `state pull` prints: a script around the engine must not add to it.",
            )

    @property
    def lineage(self) -> str:
        return str(self._document.get("lineage", ""))

    def registrations(self) -> list[Registration]:
        found: dict[str, Registration] = {}
        for address, resource, instance in self._objects():
            # An object that awaits deletion shares the address of its successor, which decides.
            if address not in found or "deposed" not in instance:
                attributes = instance.get("attributes") or instance.get("attributes_flat") or {}
                provider = instance.get("provider") or resource.get("provider", "")
                found[address] = Registration(address, attributes.get("name") or "", provider)
        return list(found.values())

    def with_instances(self, earlier: "State", addresses: Collection[str]) -> bytes:
        """The next version of this state, with some registrations of an earlier one added."""
        resources = {_identity(each): each for each in self._document.get("resources") or ()}
        for address, resource, instance in earlier._objects():
            if address in addresses:
                holder = resources.get(_identity(resource), {**resource, "instances": []})
                resources[_identity(resource)] = {**holder, "instances": [*holder["instances"], instance]}
        serial = self._document["serial"] + 1
        return json.dumps({**self._document, "serial": serial, "resources": [*resources.values()]}).encode()

    def _objects(self) -> Iterator[tuple[str, Json, Json]]:
        for resource in self._document.get("resources") or ():
            if (resource["mode"], resource["type"]) == ("managed", REGISTRATION_TYPE):
                block = ".".join(filter(None, (resource.get("module"), REGISTRATION_TYPE, resource["name"])))
                for instance in resource.get("instances") or ():
                    yield block + _index(instance.get("index_key")), resource, instance


def _identity(resource: Json) -> tuple[str, ...]:
    return tuple(resource.get(part, "") for part in ("module", "mode", "type", "name"))


def _index(key: str | int | None) -> str:
    if key is None:
        return ""
    return f"[{quote(key) if isinstance(key, str) else key}]"
