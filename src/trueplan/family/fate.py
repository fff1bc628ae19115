"""What a parent's delete does to one resource inside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from trueplan.azure.ids import parse
from trueplan.catalog.family import families, refusal_by_child, soft_delete_of, survives
from trueplan.catalog.types import resource_types
from trueplan.family.containment import homes, keys
from trueplan.family.identity import names_same_object
from trueplan.model.change import Change
from trueplan.model.provider import ProviderConfig, Version, parse_version

_GROUP = "azurerm_resource_group"
_GROUP_REFUSAL = "the provider does not delete a resource group that contains resources"
_GUARD = ("resource_group", "prevent_deletion_if_contains_resources")
_GUARD_SINCE = (3, 0, 0)


class Outcome(Enum):
    LOST = auto()
    SURVIVES = auto()
    BLOCKS = auto()  # The delete is refused while the resource is there.


@dataclass(frozen=True)
class Fate:
    outcome: Outcome
    certain: bool = True
    why: str = ""  # For BLOCKS.


@dataclass(frozen=True, eq=False)
class Deletion:
    """A resource that a plan deletes or replaces."""

    change: Change
    provider: ProviderConfig
    version: Version | None

    @cached_property
    def returns(self) -> bool | None:
        """Whether an object with the same ID is created afterwards. None if that is not yet known."""
        before, after = self.change.before, self.change.after
        return names_same_object(before, after) if before and after else False

    @property
    def is_group(self) -> bool:
        return self.change.type == _GROUP

    def fate_of(self, child: Change) -> Fate:
        if survives(child.type):
            return Fate(Outcome.SURVIVES)
        if self.is_group and not _is_attachment(child):
            by_default = self.version is None or self.version >= _GUARD_SINCE
            guarded = self.provider.feature(*_GUARD, default=by_default)
            if guarded is not False:
                return Fate(Outcome.BLOCKS, guarded is True, _GROUP_REFUSAL)
        if refusal := refusal_by_child(self.change.type, child.type):
            cleared = self._feature(refusal.unless, default=False) if refusal.unless else False
            if not cleared:
                return Fate(
                    Outcome.BLOCKS, cleared is False and refusal.evidence != "unverified", refusal.why
                )
        purged = self._purged()
        if purged or self.returns is False or child.type == "azurerm_role_assignment":
            return Fate(Outcome.LOST)
        return Fate(Outcome.SURVIVES) if purged is False else Fate(Outcome.LOST, certain=False)

    def _purged(self) -> bool | None:
        soft = soft_delete_of(self.change.type)
        if soft is None:
            return True
        if soft.protected_by and (self.change.before or {}).get(soft.protected_by):
            return False
        older = self.version is not None and self.version < (
            parse_version(soft.purged_by_default_before) or ()
        )
        return self._feature(soft.purge, default=soft.purged_by_default or older)

    def _feature(self, dotted: str, *, default: bool) -> bool | None:
        block, _, name = dotted.partition(".")
        return self.provider.feature(block, name, default=default)


class Deletions:
    """The resources that a plan deletes or replaces, found by what they contain."""

    def __init__(self) -> None:
        self._by_key: dict[str, Deletion] = {}

    def __bool__(self) -> bool:
        return bool(self._by_key)

    def add(self, deletion: Deletion) -> None:
        self._by_key |= dict.fromkeys(keys(deletion.change), deletion)

    def discard(self, change: Change) -> None:
        for key in keys(change) if self._by_key else ():
            self._by_key.pop(key, None)

    def at(self, key: str) -> Deletion | None:
        return self._by_key.get(key)

    def around(self, child: Change) -> Iterator[tuple[Deletion, Fate]]:
        """Each deleted resource that contains a child, nearest first, and what its delete does to it."""
        for key in homes(child) if self._by_key else ():
            if (parent := self._by_key.get(key)) and parent.change is not child:
                yield parent, parent.fate_of(child)

    def taking(self, child: Change) -> list[tuple[Deletion, Fate]]:
        """The deletes that take a child with them, nearest first."""
        found = []
        for parent, fate in self.around(child):
            # What lies further out cannot get past a parent that is refused, or that comes back whole.
            if fate.outcome is not Outcome.LOST:
                break
            found.append((parent, fate))
        return found


def _is_attachment(child: Change) -> bool:
    """Whether a resource is attached to its group itself, and not part of the group's content."""
    resource = parse(child.id.partition("|")[0])
    if resource is None or len(resource.pairs) > 4:
        return False
    known = resource_types().get(child.type)
    attached = resource.type in {each.lower() for each in families().group.attachments}
    return attached or len(resource.pairs) == 2 or (known is not None and known.kind == "scoped")
