"""Edits that put stored values in place of configured ones."""

from dataclasses import dataclass, field
from typing import Any

from trueplan.model.comparison import differs
from trueplan.model.values import Path, Values, get, put, select


@dataclass(frozen=True)
class Edit:
    """A value, and the path at which to put it."""

    path: Path
    value: Any = field(repr=False)
    # Whether the value is a further member of a list, and the path ends in the position that it takes.
    inserts: bool = False
    # Whether it only moves what a list or a map holds. Its rule checks it against the plan that is applied.
    rearranges: bool = False


def edited(values: Values, edits: list[Edit]) -> Values:
    for edit in edits:
        if edit.inserts:
            members = list(get(values, edit.path[:-1]) or ())
            members.insert(int(edit.path[-1]), edit.value)
            values = put(values, edit.path[:-1], members)
        else:
            values = put(values, edit.path, edit.value)
    return values


def occurrences(values: Values | None, path: Path, value: Any) -> int:
    """How often a value stands at a path, through every element of a list, because sets have no order."""
    return sum(not differs(each, value) for each in select(values, path))
