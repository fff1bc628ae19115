"""Values that Azure is known to fill in, and what marks a value that must not be learned."""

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


class AccessWords(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    attribute_words: frozenset[str]
    type_words: frozenset[str]
    labels: frozenset[str]


class _File(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    filled: tuple[KnownFill, ...]
    access: AccessWords
    list_attributes: dict[str, tuple[str, ...]]


@cache
def _file() -> _File:
    return msgspec.convert(read_toml("filled.toml"), _File)


def known_fills() -> tuple[KnownFill, ...]:
    return _file().filled


def access_words() -> AccessWords:
    return _file().access


def is_list_attribute(resource_type: str, attribute: str) -> bool:
    """Whether a dotted name lies in a list of objects that is written as an attribute, not as blocks."""
    listed = _file().list_attributes.get(resource_type, ())
    return any(f"{attribute}.".startswith(f"{each}.") for each in listed)


@cache
def known_fills_of(resource_type: str) -> dict[str, KnownFill]:
    return {entry.attribute: entry for entry in known_fills() if entry.type == resource_type}


def mentions() -> Iterator[tuple[str, str | None]]:
    for entry in known_fills():
        yield from ((entry.type, attribute) for attribute in (entry.attribute, *entry.stored_with))
    for resource_type, attributes in _file().list_attributes.items():
        yield from ((resource_type, attribute) for attribute in attributes)
