"""The resources that one provider configuration has been asked about."""

import threading
from collections import defaultdict

from trueplan.azure.ids import fold
from trueplan.family.identity import names_same_object
from trueplan.model.change import Change
from trueplan.model.values import Values
from trueplan.plugin import codec, messages


class Served:
    """Most plans never ask, so stored objects stay encoded until their type is looked up."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._encoded: dict[str, list[bytes]] = defaultdict(list)
        self._ids: set[tuple[str, object]] = set()
        self._by_name: dict[tuple[str, str], dict[object, Values]] = defaultdict(dict)
        self._created: set[tuple[str, ...]] = set()

    def add_stored(self, resource_type: str, upgrade_response: bytes) -> None:
        with self._lock:
            self._encoded[resource_type].append(upgrade_response)

    def add_created(self, resource_type: str, planned: Values) -> None:
        self._created.add(_created_key(resource_type, planned))

    def remove(self, change: Change) -> None:
        with self._lock:
            self._decode(change.type)
            self._by_name[_name_key(change.type, change.before or {})].pop(change.id, None)

    def named_by(self, resource_type: str, config: Values) -> list[Values]:
        """The stored objects that creating this would make again."""
        with self._lock:
            self._decode(resource_type)
            namesakes = list(self._by_name.get(_name_key(resource_type, config), {}).values())
        return [stored for stored in namesakes if names_same_object(stored, config)]

    def includes(self, change: Change) -> bool:
        if change.before is None:
            return _created_key(change.type, change.after or {}) in self._created
        with self._lock:
            self._decode(change.type)
            return (change.type, change.id) in self._ids

    def _decode(self, resource_type: str) -> None:
        for response in self._encoded.pop(resource_type, ()):
            if stored := codec.decode(messages.parse("UpgradeResponse", response).state):
                self._ids.add((resource_type, stored.get("id")))
                self._by_name[_name_key(resource_type, stored)][stored.get("id")] = stored


def _name_key(resource_type: str, values: Values) -> tuple[str, str]:
    return resource_type, fold(str(values.get("name")))


def _created_key(resource_type: str, values: Values) -> tuple[str, ...]:
    return (*_name_key(resource_type, values), str(values.get("resource_group_name")))
