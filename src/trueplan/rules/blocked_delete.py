"""The rule `blocked-delete`."""

from collections.abc import Iterable

from trueplan.family.survey import Survey
from trueplan.model.context import Context
from trueplan.model.finding import Finding
from trueplan.model.plan import Plan
from trueplan.rules.base import Rule
from trueplan.rules.kin.refusals import hold_finding


class BlockedDelete(Rule):
    """Stops a plan whose delete is going to be refused.

    The provider does not delete a resource group that still contains resources, and Azure does not delete a
    subnet that is in use, a private DNS zone with links, and some others. The stock engine finds out at the
    delete, up to ten minutes into an apply that has already changed other things.

    trueplan reports the parent and what holds it, before anything is written, and does not replace what
    holds it. A refusal that is not certain is a warning, unless trueplan's own replacements would be deleted
    ahead of it.
    """

    name = "blocked-delete"

    def review(self, plan: Plan, context: Context) -> Iterable[Finding]:
        return [hold_finding(self.name, hold) for hold in Survey(plan, context).holds]
