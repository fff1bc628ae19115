"""What the provider really does during some updates in place."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

from msgspec import Struct, convert

from trueplan.catalog.files import read_toml

# The first key is the word; any others are its operands.
Condition = dict[str, Any]

PLACEHOLDER = re.compile(r"\{([\w.]+)\}")
ANY_ATTRIBUTE = "*"
# Stands for the element itself in a list of strings.
ELEMENT = "value"


class Each(Struct, frozen=True, forbid_unknown_fields=True):
    """A list whose elements the provider tells apart by a key."""

    of: str
    key: tuple[str, ...] = (ELEMENT,)
    any_case: bool = False


class Case(Struct, frozen=True, forbid_unknown_fields=True):
    """One way to set off an operation. The fields are explained at the top of the data file."""

    changes: tuple[str, ...] = ()
    old_names: tuple[str, ...] = ()
    each: Each | None = None
    when: tuple[Condition, ...] = ()
    deletes: tuple[str, ...] = ()
    evidence: Literal["reproduced", "source", "unverified"] = "source"

    @property
    def triggers(self) -> tuple[str, ...]:
        return self.changes or ((self.each.of,) if self.each else ())


class UpdateRefusal(Struct, frozen=True, forbid_unknown_fields=True):
    """A case in which the provider fails the apply where it would have performed the operation."""

    case: Case
    says: str  # A part of the provider's error.
    because: str
    remedy: str


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    """An operation, and the cases in which an update performs it."""

    types: tuple[str, ...]
    kind: Literal["data loss", "outage", "credential", "interruption", "expected"]
    does: str
    cases: tuple[Case, ...]
    cost: str = ""
    remedy: str = ""
    sets: tuple[str, ...] = ()
    unless: str = ""
    actions: tuple[str, ...] = ()
    follows_write: bool = False
    refusal: UpdateRefusal | None = None


class Coverage(NamedTuple):
    """A row of the table of what the rule covers."""

    type: str
    kind: str  # An `expected` operation gets no warning.
    triggers: tuple[str, ...]  # `*` is any attribute.
    happens: str
    versions: str
    evidence: str


@cache
def entries() -> dict[str, Entry]:
    return convert(read_toml("hidden_operations.toml"), dict[str, Entry])


@cache
def entries_by_type() -> dict[str, dict[str, Entry]]:
    found: dict[str, dict[str, Entry]] = {}
    for name, entry in entries().items():
        for resource_type in entry.types:
            found.setdefault(resource_type, {})[name] = entry
    return found


def coverage() -> list[Coverage]:
    """One row for each case of each type, sorted by type."""
    return [
        Coverage(resource_type, entry.kind, case.triggers, entry.does, _versions(case), case.evidence)
        for resource_type, found in sorted(entries_by_type().items())
        for entry in found.values()
        for case in entry.cases
    ]


def _versions(case: Case) -> str:
    words = {"since": "from", "until": "before"}
    bounds = [f"{words[word]} {each[word]}" for each in case.when for word in words if word in each]
    return ", ".join(bounds) or "all"


def mentions() -> Iterator[tuple[str, str | None]]:
    """Every type and attribute that the data names, except those that only old providers have."""
    for entry in entries().values():
        for case in (*entry.cases, entry.refusal.case) if entry.refusal else entry.cases:
            if any("until" in condition for condition in case.when):
                continue
            conditions = [inner for condition in case.when for inner in flattened(condition)]
            for holder in (each["held_by"] for each in conditions if "held_by" in each):
                holder_type, _, attribute = holder.partition(".")
                yield holder_type, attribute
            for resource_type in entry.types:
                yield resource_type, None
                yield from ((resource_type, attribute) for attribute in _attributes(case, conditions))


def flattened(condition: Condition) -> Iterator[Condition]:
    """The conditions inside `not`, `any` and `all`, or else the condition itself."""
    inner = [condition["not"]] if "not" in condition else condition.get("any") or condition.get("all")
    if inner:
        for each in inner:
            yield from flattened(each)
    else:
        yield condition


def attributes_in(condition: Condition) -> list[str]:
    """The attributes of the updated resource that a flattened condition names."""
    word, operand = next(iter(condition.items()))
    if word == "held_by":
        return PLACEHOLDER.findall(condition["id"])
    if word == "swapped":
        return list(operand)
    return [operand] if word in ("before", "after", "changed", "grows", "same_length") else []


def _attributes(case: Case, conditions: list[Condition]) -> list[str]:
    named = [*case.triggers, *(name for condition in conditions for name in attributes_in(condition))]
    named += [name for template in case.deletes for name in PLACEHOLDER.findall(template)]
    if case.each:
        named += [f"{case.each.of}.{key}" for key in case.each.key]
        named = [name.removesuffix(f".{ELEMENT}") for name in named]
    return [name for name in named if name not in (ANY_ATTRIBUTE, "parent")]
