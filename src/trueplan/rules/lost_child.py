"""The rule `lost-child`."""

from collections.abc import Iterable

from trueplan.family.clashes import clashes_in
from trueplan.family.containment import homes
from trueplan.family.fate import Deletion, Deletions, Outcome
from trueplan.family.survey import Survey
from trueplan.model.change import Change
from trueplan.model.context import Context
from trueplan.model.finding import Finding
from trueplan.model.plan import Plan
from trueplan.rules.base import Rule
from trueplan.rules.kin.children import child_findings, unmoved_findings
from trueplan.rules.kin.harm import harm_findings
from trueplan.rules.kin.outside import outside_findings
from trueplan.rules.kin.refusals import clash_finding


class LostChild(Rule):
    """Replaces the children that Azure deletes with a replaced parent.

    A child that names its parent, instead of holding its ID, looks unchanged when the parent is replaced
    under the same name. The plan leaves it out, Azure deletes it with the parent, and it is missing until
    someone applies again.

    trueplan plans such a child's replacement, at any depth, and warns about each. It sends no delete for the
    child: if the parent's delete is refused, the child is untouched and goes back into the state. A child
    that exists when its create comes is taken over.

    Where a child cannot be replaced, trueplan stops with an error and a remedy: the child does not depend on
    its parent, is outside -target, has ignore_changes = all or belongs to another provider, or replacing it
    would also replace something that Azure would have kept.
    """

    name = "lost-child"

    def replaced_parent(self, change: Change, deletions: Deletions) -> Deletion | None:
        """The parent because of which a resource that is being planned must be replaced."""
        fates = [(parent, fate) for parent, fate in deletions.around(change) if fate.outcome is Outcome.LOST]
        # Its create would fail. The review says so.
        if any(parent.strands(change) for parent, _ in fates):
            return None
        return next((parent for parent, fate in fates if fate.certain), None)

    def review(self, plan: Plan, context: Context) -> Iterable[Finding]:
        survey = Survey(plan, context)
        clashes = clashes_in(plan, context)
        if not context.has_corrected(self.name):
            # Without corrections, a create that fails beside a parent that stays loses nothing.
            clashes = {key: each for key, each in clashes.items() if each.stored.deletes}
        yield from (clash_finding(self.name, clash) for clash in dict.fromkeys(clashes.values()))
        inside = {
            each: clashes[key] for each in plan.changes if clashes for key in homes(each) if key in clashes
        }
        yield from unmoved_findings(self.name, survey, inside)
        losses = (loss for child, loss in survey.losses.of.items() if child not in inside)
        yield from child_findings(self.name, survey, losses)
        yield from harm_findings(self.name, survey, set(inside))
        yield from outside_findings(self.name, plan, context, survey.deletions)
