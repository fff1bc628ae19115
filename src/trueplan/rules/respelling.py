"""Finds configured strings that only spell a stored ID differently."""

from collections.abc import Iterator
from itertools import pairwise

from trueplan.azure.ids import ResourceId, fold, parse
from trueplan.azure.spelling import meaning
from trueplan.catalog.spelling import holds_id
from trueplan.family.containment import homes_of_id
from trueplan.family.fate import Deletions
from trueplan.model.change import Change
from trueplan.model.values import Path, Values, differs, dotted, get, leaves, select
from trueplan.rules.scene import Edit, edited

_GROUP_NAME = "resource_group_name"


def respellings(change: Change, values: Values, deletions: Deletions) -> list[Edit]:
    """Edits that give `values` the stored spelling of each ID, unless the ID's target is being replaced."""
    before = change.before or {}
    changed = {name: value for name, value in values.items() if name != "id" and value != before.get(name)}
    return [
        Edit(path, stored)
        for path, configured in leaves(changed)
        if isinstance(configured, str)
        and (stored := _stored_spelling(change, path, configured)) is not None
        and not (deletions and any(map(deletions.at, _targets(change, stored))))
    ]


def causes(change: Change, edits: list[Edit]) -> Iterator[Path]:
    """The attributes that would still force a planned replacement after some edits."""
    after = edited(change.after or {}, edits)
    for path in change.replace_paths:
        stored, planned = get(change.before, path), get(after, path)
        # A path into a set, or past the end of a list, leads nowhere.
        if stored is None and planned is None:
            stored, planned = get(change.before, path[:1]), get(after, path[:1])
        if path != ("id",) and differs(stored, planned):
            yield path


def _stored_spelling(change: Change, path: Path, configured: str) -> str | None:
    # Blocks are lists, so two names in a row mean a key of a map, such as a tag.
    if any(isinstance(a, str) and isinstance(b, str) for a, b in pairwise(path)):
        return None
    attribute = dotted(path)
    is_group = path[-1] == _GROUP_NAME
    if not is_group and not holds_id(change.type, attribute):
        return None
    wanted = fold(configured) if is_group else meaning(configured)
    if wanted is None:
        return None
    # The order of a set's elements depends on their spelling, so any element may be the counterpart.
    candidates = [get(change.before, path), *(leaf for _, leaf in leaves(select(change.before, attribute)))]
    same = [
        each
        for each in candidates
        if isinstance(each, str) and (fold(each) if is_group else meaning(each)) == wanted
    ]
    return same[0] if same and configured not in same else None


def _targets(change: Change, stored: str) -> Iterator[str]:
    resource = parse(stored)
    if resource is None and (own := parse(change.id.partition("|")[0])):
        resource = ResourceId((own.pairs[0], ("resourceGroups", stored)))
    return homes_of_id(resource, inclusive=True) if resource else iter(())
