"""What a parent's delete does to the resources inside it."""

from collections.abc import Iterator
from functools import cache
from typing import Literal

import msgspec

from trueplan.catalog.files import read_toml


class _Entry(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    versions: str
    evidence: Literal["reproduced", "source", "unverified"]


class Ids(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    settings: frozenset[str]
    parts: dict[str, tuple[int, ...]]
    suffixed: frozenset[str]
    foreign: tuple[str, ...]


class Group(_Entry, frozen=True):
    guard: str
    guarded_by_default_since: str
    attachments: tuple[str, ...]


class Exemption(_Entry, frozen=True):
    type: str
    why: str


class Protected(_Entry, frozen=True):
    type: str
    switch: str
    since: str
    why: str


class SoftDelete(_Entry, frozen=True):
    type: str
    purge: str
    purged_by_default: bool
    purged_by_default_in: tuple[int, ...] = ()
    protected_by: str | None = None
    not_restored: tuple[str, ...] = ()


class Refusal(_Entry, frozen=True):
    parents: tuple[str, ...]
    why: str
    children: tuple[str, ...] = ()
    users: tuple[str, ...] = ()
    unless: str | None = None

    @property
    def certain(self) -> bool:
        return self.evidence != "unverified"


class Families(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    ids: Ids
    group: Group
    survivor: tuple[Exemption, ...]
    protected: tuple[Protected, ...]
    soft_delete: tuple[SoftDelete, ...]
    refusal: tuple[Refusal, ...]
    far_reaching: tuple[Exemption, ...] = ()


@cache
def families() -> Families:
    return msgspec.convert(read_toml("family.toml"), Families)


@cache
def survives(child_type: str) -> bool:
    return any(entry.type == child_type for entry in families().survivor)


@cache
def protection_of(resource_type: str) -> Protected | None:
    return next((entry for entry in families().protected if entry.type == resource_type), None)


@cache
def soft_delete_of(parent_type: str) -> SoftDelete | None:
    return next((entry for entry in families().soft_delete if entry.type == parent_type), None)


@cache
def refusal_by_child(parent_type: str, child_type: str) -> Refusal | None:
    refusals = families().refusal
    return next(
        (each for each in refusals if parent_type in each.parents and child_type in each.children), None
    )


@cache
def refusals_by_user(user_type: str) -> list[tuple[str, Refusal]]:
    """Each attribute of a type that can hold up a delete."""
    return [
        (user.partition(".")[2], refusal)
        for refusal in families().refusal
        for user in refusal.users
        if user.startswith(f"{user_type}.")
    ]


def mentions() -> Iterator[tuple[str, str | None]]:
    data = families()
    named = [*data.ids.settings, *data.ids.parts, *data.ids.suffixed]
    named += [each.type for each in data.survivor]
    named += [name for each in data.soft_delete for name in each.not_restored]
    named += [each.type for each in data.protected]
    yield from ((name, None) for name in named if name.startswith("azurerm_"))
    yield from ((entry.type, entry.protected_by) for entry in data.soft_delete)
    for refusal in data.refusal:
        for name in (*refusal.parents, *refusal.children, *refusal.users):
            resource_type, _, attribute = name.partition(".")
            yield resource_type, attribute or None
