"""What a rehearsal of a plan saw. docs/rehearsal.md says how it is made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from trueplan.model.api_call import ApiCall
from trueplan.model.change import Change
from trueplan.model.values import Path, Values


class RehearsalStatus(StrEnum):
    """How much of a change was rehearsed."""

    REHEARSED = "rehearsed"  # The provider finished, or failed for certain: the calls are all that it sends.
    PARTLY = "partly"  # The calls are the first that it sends. More may follow.
    NOT = "not"


@dataclass(frozen=True)
class ProviderError:
    """The provider's refusal of a change. Its texts have `(sensitive)` for the change's sensitive values."""

    summary: str
    detail: str = ""
    attribute: Path = ()  # Empty unless the provider named one.
    # Why the real apply may not fail in this way. Empty if it is certain to.
    doubt: str = ""
    # The ID that the provider wants imported, if that is the error.
    import_id: str = ""
    in_destroy: bool = False  # It refused to destroy the stored object.

    @property
    def is_certain(self) -> bool:
        return not self.doubt


@dataclass(frozen=True)
class RehearsedChange:
    """The rehearsal of one change. Both halves of a replacement are in it, in the order of the apply."""

    status: RehearsalStatus
    # Unless it is REHEARSED, completes "because ...". It names no resource, so that equal reasons fold.
    reason: str = ""
    # Reads and writes, without sign-ins and polls. A path may hold a sensitive name: see `Change.redacted`.
    calls: tuple[ApiCall, ...] = ()
    error: ProviderError | None = None
    # What the create or update was run with. What the plan does not know yet has the twin's value here.
    planned: Values | None = field(default=None, repr=False)
    # The state that it left. None after a delete, or if there was none. Keys and the like are invented.
    state: Values | None = field(default=None, repr=False)
    # For a finished update, the edited top-level attributes that a read of the twin does not show with
    # their new value. The twin's answers are imitated, so only the writes' bodies prove an edit was not sent.
    unsettled: tuple[str, ...] = ()

    @property
    def writes(self) -> list[ApiCall]:
        return [call for call in self.calls if call.is_write]


@dataclass(frozen=True)
class DeferredRead:
    """What a data source that is read during the apply returned once its dependencies were rehearsed."""

    values: Values = field(repr=False)
    # What it returns from Azure today. An attribute with the same value in both is not changed by the plan.
    current: Values | None = field(default=None, repr=False)
    # Why the apply may read something else, as when it depends on a change that was not rehearsed.
    doubt: str = ""


@dataclass(frozen=True)
class Rehearsal:
    """The rehearsal of a whole plan."""

    # Every azurerm create, update, replacement and delete of the plan.
    changes: Mapping[Change, RehearsedChange] = field(default_factory=dict)
    # By address. One that is missing could not be read.
    deferred_reads: Mapping[str, DeferredRead] = field(default_factory=dict)

    def of(self, change: Change) -> RehearsedChange:
        return self.changes.get(change) or RehearsedChange(
            RehearsalStatus.NOT, "it was not part of the rehearsal"
        )
