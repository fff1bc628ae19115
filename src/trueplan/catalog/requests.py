"""The requests that the provider sends to Resource Manager to create, update and destroy each type."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from trueplan.catalog.files import read_table
from trueplan.model.provider import Version, parse_version

_NO_ATTRIBUTE = ("", "-", "?")


class Sends(StrEnum):
    DELETE = "delete"
    MAYBE_DELETE = "delete?"
    WRITE = "write"
    MAYBE_WRITE = "write?"
    KEYS = "keys"
    NOTHING = "none"


class Requests(NamedTuple):
    """The top of requests.tsv says what each field means. The defaults claim nothing for certain."""

    create: Sends = Sends.MAYBE_WRITE
    update: Sends = Sends.MAYBE_WRITE
    destroy: Sends = Sends.MAYBE_DELETE
    suffix: str = ""
    parent: str = "?"
    names: tuple[str, ...] = ()
    when: frozenset[str] = frozenset()


@cache
def requests_of(resource_type: str, version: Version | None) -> Requests:
    """What holds on a provider version; without one, what holds on all."""
    rows = _rows().get(resource_type, {})
    older = [before for before in rows if before and (version is None or version < before)]
    return rows[min(older)] if older else rows.get(None, Requests())


def mentions() -> Iterator[tuple[str, str | None]]:
    for resource_type, rows in _rows().items():
        if current := rows.get(None):
            yield resource_type, None
            for name in (current.parent, *current.names, *sorted(current.when)):
                if name not in _NO_ATTRIBUTE:
                    yield resource_type, name


@cache
def _rows() -> dict[str, dict[Version | None, Requests]]:
    rows: dict[str, dict[Version | None, Requests]] = {}
    for row in read_table("requests.tsv"):
        rows.setdefault(row["type"], {})[parse_version(row["before"]) if row["before"] else None] = Requests(
            Sends(row["create"]),
            Sends(row["update"]),
            Sends(row["destroy"]),
            row["suffix"],
            row["parent"],
            tuple(row["names"].split()),
            frozenset(row["when"].split()),
        )
    return rows
