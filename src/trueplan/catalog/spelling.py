"""Where letter case matters in a resource ID, and which attributes hold IDs."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from trueplan.catalog.files import read_toml

_NAMED_LIKE_AN_ID = re.compile(r"(^|[._])(ids?|scopes?)$")


@cache
def is_case_sensitive(azure_type: str) -> bool:
    """Whether names of a type, given in lower case, are case-sensitive."""
    return any(
        azure_type == entry.get("type", "").lower()
        or ("below" in entry and azure_type.startswith(f"{entry['below'].lower()}/"))
        for entry in case_sensitive_entries()
    )


@cache
def holds_id(resource_type: str, attribute: str) -> bool:
    return (
        bool(_NAMED_LIKE_AN_ID.search(attribute))
        or f"{resource_type}.{attribute}" in _data()["id_attributes"]
    )


def case_sensitive_entries() -> list[dict[str, str]]:
    return list(_data()["case_sensitive"])


def mentions() -> Iterator[tuple[str, str | None]]:
    for entry in _data()["id_attributes"]:
        resource_type, _, attribute = entry.partition(".")
        yield resource_type, attribute


@cache
def _data() -> dict[str, Any]:
    return read_toml("spelling.toml")
