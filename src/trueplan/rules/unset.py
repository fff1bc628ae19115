"""Finds stored values at places that a configuration leaves unset."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from trueplan.azure.ids import fold
from trueplan.model.values import Path, Values, dotted, is_unknown, leaves, plain


class Unset(NamedTuple):
    path: Path  # In the configuration.
    label: str  # The same place in words that do not depend on the order of blocks.
    value: Any
    key: str | None = None  # Set if the place is an entry of a map.

    @property
    def attribute(self) -> str:
        return dotted(self.path if self.key is None else self.path[:-1])

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(plain(self.value), default=repr).encode()).hexdigest()[:32]


def unset_values(config: Values, stored: Values, path: Path = (), label: str = "") -> Iterator[Unset]:
    for name, value in stored.items():
        configured, here, called = config.get(name), (*path, name), f"{label}{name}"
        if not value or is_unknown(value) or is_unknown(configured) or configured == value:
            continue
        if isinstance(value, dict):
            # Azure takes tag keys in any case, so `owner` in the configuration also sets `Owner`.
            taken = {fold(key) for key in configured or ()}
            for key, item in value.items():
                if fold(key) not in taken:
                    yield Unset((*here, key), f"{called}[{json.dumps(key)}]", item, key)
        elif configured is None or (configured == [] and _is_blocks(value)):
            yield Unset(here, called, value)
        elif _is_blocks(value) and isinstance(configured, list):
            for index, block in enumerate(configured):
                if (counterpart := _counterpart(block, configured, value)) is not None:
                    named = f"[{json.dumps(counterpart['name'])}]" if counterpart.get("name") else ""
                    yield from unset_values(block, counterpart, (*here, index), f"{called}{named}.")


def _is_blocks(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _counterpart(block: object, configured: list[Any], stored: list[Values]) -> Values | None:
    """The stored block that a configured one stands for, if there is no doubt."""
    if not isinstance(block, dict):
        return None
    if block.get("name"):
        found = [each for each in stored if each.get("name") == block["name"]]
    elif len(configured) == len(stored) == 1:
        found = stored
    else:
        wanted = {(dotted(path), leaf) for path, leaf in leaves(block) if leaf}
        found = [each for each in stored if wanted <= {(dotted(path), leaf) for path, leaf in leaves(each)}]
    return found[0] if len(found) == 1 else None
