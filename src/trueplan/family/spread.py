"""Finds replacements that our own corrections cause outside a replaced parent's family."""

from trueplan.family.losses import Losses
from trueplan.family.planned import is_added
from trueplan.model.change import Action, Change
from trueplan.model.context import Context
from trueplan.model.plan import Plan
from trueplan.model.values import get, has_unknown


def spread(plan: Plan, context: Context, losses: Losses) -> list[Change]:
    """What is destroyed only because `lost-child` replaced something else, and that Azure would have kept.

    A replaced child's attributes become unknown, which can force the replacement of whatever reads them.
    """
    if context.uncorrected is None:
        return []
    added = {change.block for change in plan.changes if is_added(change, context)}
    suspects = [
        change
        for change in (plan.changes if added else ())
        if change.action is Action.REPLACE
        and not is_added(change, context)
        and not losses.is_certain(change)
        and _may_follow(change, added)
    ]
    if not suspects:
        return []
    anyway = {change.address for change in context.uncorrected().changes if change.deletes}
    return [change for change in suspects if change.address not in anyway]


def _may_follow(change: Change, added: set[str]) -> bool:
    """A second plan is slow, so it is made only for a replacement that is not plainly the user's."""
    if change.reason in ("replace_because_tainted", "replace_by_request"):
        return False
    if not change.replace_paths or not added.isdisjoint(change.depends_on):
        return True
    return any(has_unknown(get(change.after, path[:1])) for path in change.replace_paths)
