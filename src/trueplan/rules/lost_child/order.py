"""Whether the engine creates a child after its parent.

A plan's state is no sure guide. The engine brings dependencies up to date only for a resource that does not
change: one that changes keeps those of its last apply, and an imported one has none.
"""

from functools import lru_cache

from trueplan.analysis.deletions import DeletionAnalysis
from trueplan.model.change import Action, Change
from trueplan.model.plan import Plan


def waits_for(child: Change, parent: Change, analysis: DeletionAnalysis) -> bool | None:
    """None if that cannot be found out."""
    own = analysis.uncorrected(child)
    stored = parent.block in own.depends_on
    if own.action not in (Action.UPDATE, Action.REPLACE):
        return stored
    declared = analysis.plan.refers(child.block, parent.block)
    if declared:
        return True
    plan = analysis.context.at_rest() if analysis.context.at_rest else None
    if plan and (at_rest := _unchanged_in(plan).get(child.address)):
        return parent.block in at_rest.depends_on
    if stored:
        # A plan shows neither triggers nor dynamic blocks, so its configuration alone only raises a doubt.
        return None if declared is False and own.reason != "replace_by_triggers" else True
    is_unseen = (own.importing and declared is None) or (own.deletes and not analysis.context.refreshed)
    return None if is_unseen else False


@lru_cache(maxsize=1)
def _unchanged_in(plan: Plan) -> dict[str, Change]:
    return {each.address: each for each in plan.changes if each.action is Action.NO_OP}
