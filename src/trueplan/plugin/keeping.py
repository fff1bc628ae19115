"""Puts stored values into a request, as the keeping rules ask."""

from collections.abc import Callable
from typing import Any

from trueplan.model.change import Change
from trueplan.model.values import Path, Values, differs, is_unknown
from trueplan.plugin import codec
from trueplan.rules import RULES
from trueplan.rules.base import KeepingRule
from trueplan.rules.failure import blaming
from trueplan.rules.scene import Edit, Scene, edited

_KEEPERS = [rule for rule in RULES if isinstance(rule, KeepingRule)]


def keep_in(
    value: Any, change: Change, scene: Scene, allowed: Callable[[Edit], bool]
) -> list[tuple[KeepingRule, Edit]]:
    """Edit a Value message in place, one rule after another. Returns what was kept."""
    values: Values = codec.decode(value) or {}
    kept = []
    for rule in _KEEPERS:
        if scene.settings.corrects(rule.name):
            with blaming(rule.name):
                edits = [edit for edit in rule.edits(change, values, scene) if allowed(edit)]
                values = edited(values, edits)
            kept += [(rule, edit) for edit in edits]
    if kept:
        codec.encode(value, values)
    return kept


def agrees(planned: Values | None, edit: Edit) -> bool:
    """Whether a plan was made with an edit."""
    return any(not is_unknown(each) and not differs(each, edit.value) for each in _at(planned, edit.path))


def _at(value: Any, path: Path) -> list[Any]:
    """The values at a path, through every element of a list, because sets have no order."""
    if not path:
        return [value]
    if isinstance(value, list):
        return [found for item in value for found in _at(item, path[1:])]
    return _at(value[path[0]], path[1:]) if isinstance(value, dict) and path[0] in value else []
