"""All that follows from the deletes of a finished plan."""

from functools import cached_property

from trueplan.analysis.lost_children import Losses
from trueplan.analysis.planned import deletions_in, is_added
from trueplan.model.change import Change
from trueplan.model.context import Context
from trueplan.model.plan import Plan


class DeletionAnalysis:
    """A plan's deletes, and what goes with them. Rules share one through `Context.shared`."""

    def __init__(self, plan: Plan, context: Context) -> None:
        self.plan = plan
        self.context = context
        self.deletions = deletions_in(plan, context)
        # The replacements that are in the plan only because the relay asked for them.
        self.added = [change for change in plan.changes if is_added(change, context)]

    @cached_property
    def losses(self) -> Losses:
        return Losses(self.plan, self.context, self.deletions)

    def uncorrected(self, change: Change) -> Change:
        """A stored resource as it is planned without the replacements that we added.

        That is also where its dependencies show truly: the engine brings them up to date only for a resource
        that does not change.
        """
        return (
            self._second_plan.get(change.address, change) if change.before and not change.deposed else change
        )

    @cached_property
    def only_ours(self) -> list[Change]:
        """What the plan destroys and the stock engine's would not: our replacements, and what follows them.

        A replaced child's attributes become unknown, which can force the replacement of whatever reads them.
        """
        return [each for each in self.plan.changes if each.deletes and not self.uncorrected(each).deletes]

    @cached_property
    def _second_plan(self) -> dict[str, Change]:
        if not self.added or self.context.uncorrected is None:
            return {}
        changes = self.context.uncorrected().changes
        return {change.address: change for change in changes if change.before and not change.deposed}
