"""Fetches one listing, and compares a sample of it with real GETs."""

import random
from collections.abc import Sequence

import msgspec

from trueplan.arm.ids import fold
from trueplan.azure.deadline import Deadline
from trueplan.model.context import NotCheckedError
from trueplan.refresh.threads import in_parallel
from trueplan.rehearsal.source import Reply, Source

_SECONDS = 120
_LEAST_SAMPLE = 3
_MEMBERS_FOR_ONE_MORE_GET = 300
# Pages come one after another. If the state has little of a collection, single reads are quicker.
_LEAST_PAGES = 5
_MEMBERS_FOR_ONE_MORE_PAGE = 10
# Without it, the listing also has the assignments of everything below the scope.
_FILTERS = {"roleassignments": {"$filter": "atScope()"}}


class _Listing(msgspec.Struct):
    value: list[msgspec.Raw]


class _Item(msgspec.Struct):
    id: str


def checked_listing(source: Source, ids: Sequence[str], api_version: str) -> dict[str, bytes]:
    """The items of the collection that has these resources, by ID in lower case. Raises NotCheckedError."""
    path = ids[0].rpartition("/")[0]
    query = {"api-version": api_version}
    sample = random.sample(ids, min(len(ids), _LEAST_SAMPLE + len(ids) // _MEMBERS_FOR_ONE_MORE_GET))
    reads = [
        (path, query | _FILTERS.get(fold(path).rpartition("/")[2], {})),
        *((each, query) for each in sample),
    ]
    pages = _LEAST_PAGES + len(ids) // _MEMBERS_FOR_ONE_MORE_PAGE
    listing, *replies = Deadline(_SECONDS).run(
        lambda: in_parallel(lambda read: source.read("GET", *read, most_pages=pages), reads, len(reads))
    )
    items = _items(listing)
    for resource_id, reply in zip(sample, replies, strict=True):
        listed, real = items.get(fold(resource_id)), reply.content if reply.status == 200 else None
        if msgspec.json.decode(listed or b"null") != msgspec.json.decode(real or b"null"):
            raise NotCheckedError("the listing differs from a GET")
    return items


def _items(listing: Reply) -> dict[str, bytes]:
    if listing.status != 200:
        raise NotCheckedError(f"Azure answered {listing.status}")
    try:
        items = msgspec.json.decode(listing.content, type=_Listing).value
        return {fold(msgspec.json.decode(item, type=_Item).id): bytes(item) for item in items}
    except msgspec.DecodeError:
        raise NotCheckedError("Azure did not answer with a list") from None
