"""The writes that a rehearsal saw, kept in the saved plan so that its apply is judged as the plan was.

A saved plan cannot be rehearsed again, because it does not hold the values of the configuration.
"""

from pathlib import Path

import msgspec

from trueplan.model.api_call import Answered, ApiCall
from trueplan.model.plan import Plan
from trueplan.model.rehearsal import Rehearsal, RehearsalStatus, RehearsedChange
from trueplan.planfile import archive

_NAME = "rehearsal"
_FORMAT = 1


class _Write(msgspec.Struct):
    """It has no body."""

    method: str
    path: str
    host: str
    in_destroy: bool
    status: int | None
    answered: Answered | None


class _Change(msgspec.Struct):
    is_whole: bool
    id: str | None  # That of the object which it leaves.
    writes: list[_Write]


class _Saved(msgspec.Struct):
    version: int
    changes: dict[str, _Change]


def save(plan_file: Path, rehearsal: Rehearsal) -> None:
    """A provider's error is left out: it may be gone by the time of the apply."""
    changes = {
        change.address: _Change(
            each.status is RehearsalStatus.REHEARSED,
            (each.state or {}).get("id"),
            [msgspec.convert(call, _Write, from_attributes=True) for call in each.writes],
        )
        for change, each in rehearsal.changes.items()
        if each.status is not RehearsalStatus.NOT and not (each.error or change.deposed)
    }
    archive.write_own(plan_file, _NAME, _Saved(_FORMAT, changes))


def load(plan_file: Path, plan: Plan) -> Rehearsal | None:
    """None if the plan has none, or none that this release can read."""
    saved = archive.read_own(plan_file, _NAME, _Saved)
    if saved is None or saved.version != _FORMAT:
        return None
    found = ((change, saved.changes.get(change.address)) for change in plan.changes if not change.deposed)
    return Rehearsal({change: _rehearsed(each) for change, each in found if each})


def _rehearsed(saved: _Change) -> RehearsedChange:
    calls = (ApiCall(**msgspec.structs.asdict(each)) for each in saved.writes)
    status = RehearsalStatus.REHEARSED if saved.is_whole else RehearsalStatus.PARTLY
    return RehearsedChange(status, calls=tuple(calls), state={"id": saved.id} if saved.id else None)
