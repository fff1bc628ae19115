"""What the correcting rules share: their view of a live call, and the edits that they ask for."""

from dataclasses import dataclass, field
from typing import Any

from trueplan.family.fate import Deletions
from trueplan.model.values import Path, Values, differs, is_unknown, put
from trueplan.settings import Settings


@dataclass(frozen=True)
class Scene:
    settings: Settings = field(default_factory=Settings)
    # What the plan is known to replace so far.
    deletions: Deletions = field(default_factory=Deletions)
    # Our record in the resource's private data.
    record: Values = field(default_factory=dict)
    # During an apply: the resource's values in the plan that was reviewed.
    saved: Values | None = None


@dataclass(frozen=True)
class Edit:
    """Put a stored value in place of a configured one."""

    path: Path
    value: Any = field(repr=False)


def edited(values: Values, edits: list[Edit]) -> Values:
    for edit in edits:
        values = put(values, edit.path, edit.value)
    return values


def occurrences(values: Values | None, path: Path, value: Any) -> int:
    """How often a value stands at a path, through every element of a list, because sets have no order."""
    return sum(not is_unknown(each) and not differs(each, value) for each in through(values, path))


def through(value: Any, path: Path) -> list[Any]:
    """The values at a path with any indexes. An unknown on the way counts as one of them."""
    if not path or is_unknown(value):
        return [value]
    if isinstance(value, list):
        return [found for item in value for found in through(item, path[1:])]
    return through(value[path[0]], path[1:]) if isinstance(value, dict) and path[0] in value else []
