"""Edits that put stored values in place of configured ones."""

from dataclasses import dataclass, field
from typing import Any

from trueplan.model.comparison import differs
from trueplan.model.values import Path, Values, put, select


@dataclass(frozen=True)
class Edit:
    """A value, and the path at which to put it."""

    path: Path
    value: Any = field(repr=False)


def edited(values: Values, edits: list[Edit]) -> Values:
    for edit in edits:
        values = put(values, edit.path, edit.value)
    return values


def occurrences(values: Values | None, path: Path, value: Any) -> int:
    """How often a value stands at a path, through every element of a list, because sets have no order."""
    return sum(not differs(each, value) for each in select(values, path))
