"""Values that Azure is known to fill in."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from trueplan.catalog.files import read_toml


class KnownFill(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    type: str
    attribute: str
    why: str
    versions: str
    evidence: str
    pattern: str | None = None
    equals: Any = None
    stored_with: tuple[str, ...] = ()


@cache
def known_fills() -> tuple[KnownFill, ...]:
    return msgspec.convert(read_toml("filled.toml")["filled"], tuple[KnownFill, ...])


@cache
def known_fills_of(resource_type: str) -> dict[str, KnownFill]:
    return {entry.attribute: entry for entry in known_fills() if entry.type == resource_type}


def mentions() -> Iterator[tuple[str, str | None]]:
    for entry in known_fills():
        yield from ((entry.type, attribute) for attribute in (entry.attribute, *entry.stored_with))
