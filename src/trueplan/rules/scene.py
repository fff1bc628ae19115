"""What the correcting rules share: their view of a live call, and the edits that they ask for."""

from dataclasses import dataclass, field
from typing import Any

from trueplan.family.fate import Deletions
from trueplan.model.values import Path, Values, put
from trueplan.settings import Settings


@dataclass(frozen=True)
class Scene:
    settings: Settings = field(default_factory=Settings)
    # What the plan is known to replace so far.
    deletions: Deletions = field(default_factory=Deletions)
    # Our record in the resource's private data.
    record: Values = field(default_factory=dict)


@dataclass(frozen=True)
class Edit:
    """Put a stored value in place of a configured one."""

    path: Path
    value: Any = field(repr=False)


def edited(values: Values, edits: list[Edit]) -> Values:
    for edit in edits:
        values = put(values, edit.path, edit.value)
    return values
