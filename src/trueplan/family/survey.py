"""All that follows from the deletes of a finished plan."""

from functools import cached_property

from trueplan.family.holds import Hold, holds_in
from trueplan.family.losses import Losses
from trueplan.family.planned import deletions_in
from trueplan.family.spread import spread
from trueplan.model.change import Change
from trueplan.model.context import Context
from trueplan.model.plan import Plan


class Survey:
    def __init__(self, plan: Plan, context: Context) -> None:
        self.plan = plan
        self.context = context
        self.deletions = deletions_in(plan, context)
        self.losses = Losses(plan, context, self.deletions)

    @cached_property
    def dragged(self) -> dict[Change, None]:
        """What only our corrections replace, outside the families. In the plan's order."""
        return dict.fromkeys(spread(self.plan, self.context, self.losses))

    @cached_property
    def holds(self) -> list[Hold]:
        return holds_in(self.plan, self.context, self.deletions, self.losses, self.dragged)
