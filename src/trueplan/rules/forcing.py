"""Whether keeping stored values would have spared a planned replacement."""

from collections.abc import Iterable
from typing import Any

from trueplan.model.change import Change
from trueplan.model.values import Path, differs, get, is_unknown
from trueplan.rules.scene import Edit, edited


def spared(change: Change, edits: list[Edit]) -> bool | None:
    """None if the plan does not show enough to tell."""
    # Plans from before Terraform 1.1 may not say what forces a replacement.
    if not change.replace_paths:
        return None
    paths = _forcing_paths(change)
    if not paths or not all(any(_overlap(edit.path, path) for edit in edits) for path in paths):
        return False
    after = edited(change.after or {}, edits)
    return _all(_same(get(change.before, path), get(after, path)) for path in paths)


def forces(change: Change, path: Path) -> bool:
    """Whether a path lies in, or around, one that the plan blames for a replacement."""
    return any(_overlap(path, each) for each in _forcing_paths(change))


def _forcing_paths(change: Change) -> list[Path]:
    # A path into a set, or past the end of a list, leads nowhere, so its whole attribute counts.
    return [
        path[:1] if get(change.before, path) is None and get(change.after, path) is None else path
        for path in change.replace_paths
        if path != ("id",)
    ]


def _overlap(first: Path, second: Path) -> bool:
    return first[: len(second)] == second[: len(first)]


def _same(stored: Any, planned: Any) -> bool | None:
    # In the plan of a replacement, what the provider computes looks like a reference that is not known yet.
    if is_unknown(planned):
        return None
    if isinstance(stored, dict) and isinstance(planned, dict):
        return _all(_same(stored.get(name), planned.get(name)) for name in {*stored, *planned})
    if not (isinstance(stored, list) and isinstance(planned, list) and len(stored) == len(planned)):
        return not differs(stored, planned)
    if (in_order := _all(map(_same, stored, planned))) is not False:
        return in_order
    # A plan does not say whether this is a set, or a list whose order matters.
    matched = [[_same(old, new) is not False for new in planned] for old in stored]
    return None if all(map(any, matched)) and all(map(any, zip(*matched, strict=True))) else False


def _all(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True
