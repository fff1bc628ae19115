"""Finds replacements that our own corrections cause outside a replaced parent's family."""

from trueplan.family.planned import deletions_in
from trueplan.model.change import Action, Change
from trueplan.model.context import Context
from trueplan.model.plan import Plan
from trueplan.rules.base import is_own_choice


def spread(plan: Plan, context: Context) -> list[Change]:
    """What is destroyed only because `lost-child` replaced something else, and that Azure would have kept.

    A replaced child's attributes become unknown, which can force the replacement of whatever reads them.
    """
    witness = context.witness
    if witness is None or context.uncorrected is None:
        return []
    corrected = {change.block for change in plan.changes if change.deletes and witness.replaced(change)}
    if not corrected:
        return []
    deletions = deletions_in(plan, context)
    suspects = [
        change
        for change in plan.changes
        if change.action is Action.REPLACE
        and not witness.replaced(change)
        and not deletions.taking(change)
        and (change.reason == "replace_by_triggers" or not is_own_choice(change))
    ]
    if not suspects:
        return []
    # A suspect that is replaced anyway takes its own children with it, and those were not suspects.
    anyway = {change.address for change in context.uncorrected().changes if change.deletes}
    return [change for change in suspects if change.address not in anyway]
