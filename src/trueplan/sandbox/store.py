"""Stored objects by ID, in any letter case. No operation scans more than it returns."""

from collections import defaultdict
from collections.abc import Iterator

from trueplan.azure.ids import fold
from trueplan.sandbox.messages import Json
from trueplan.sandbox.paths import type_of


class Store:
    def __init__(self) -> None:
        self._objects: dict[str, Json] = {}
        self._by_type: defaultdict[str, dict[str, Json]] = defaultdict(dict)
        # A tree of paths, one segment a level. The inner dictionaries are ordered sets.
        self._below: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def get(self, path: str) -> Json | None:
        return self._objects.get(fold(path))

    def add(self, path: str, resource: Json) -> None:
        key = fold(path)
        self._objects[key] = self._by_type[type_of(key)][key] = resource
        while key and key not in (siblings := self._below[above := key.rpartition("/")[0]]):
            siblings[key] = None
            key = above

    def remove(self, path: str) -> None:
        """Remove an object and everything below it."""
        top = fold(path)
        for key in [top, *self._keys_below(top)]:
            self._below.pop(key, None)
            if self._objects.pop(key, None) is not None:
                del self._by_type[type_of(key)][key]
        self._below.get(top.rpartition("/")[0], {}).pop(top, None)

    def members(self, collection: str) -> list[Json]:
        """The objects one segment below a path, such as `.../virtualNetworks/main/subnets`."""
        return [self._objects[key] for key in self._below.get(fold(collection), ()) if key in self._objects]

    def below(self, path: str) -> list[Json]:
        """The objects below a path, at any depth."""
        return [self._objects[key] for key in self._keys_below(fold(path)) if key in self._objects]

    def of_type(self, resource_type: str) -> list[Json]:
        return list(self._by_type.get(fold(resource_type), {}).values())

    def _keys_below(self, top: str) -> Iterator[str]:
        for key in self._below.get(top, ()):
            yield key
            yield from self._keys_below(key)
