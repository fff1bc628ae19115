"""The rule `blocked-delete`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from trueplan.azure.ids import parse
from trueplan.azure.spelling import meaning
from trueplan.catalog.family import refusals_by_user
from trueplan.family.containment import homes_of_id
from trueplan.family.fate import Deletion, Deletions, Fate, Outcome
from trueplan.family.planned import deletions_in, stays, verb
from trueplan.model.change import Action, Change
from trueplan.model.context import Context
from trueplan.model.finding import Finding, Severity
from trueplan.model.plan import Plan
from trueplan.model.values import has_unknown, leaves, select
from trueplan.rules.base import Rule
from trueplan.rules.spread import spread

_LISTED = 5


class BlockedDelete(Rule):
    """Stops a plan whose delete is going to be refused.

    The provider does not delete a resource group that still contains resources, and Azure does not delete a
    subnet that is in use, a private DNS zone with links, and some others. The stock engine finds out at the
    delete, up to ten minutes into an apply that has already changed other things.

    trueplan reports the parent and what holds it, before anything is written, and does not replace what
    holds it. A refusal that is not certain is a warning.
    """

    name = "blocked-delete"

    def review(self, plan: Plan, context: Context) -> Iterable[Finding]:
        held: dict[tuple[Deletion, Fate], list[str]] = defaultdict(list)
        for change, parent, fate in blockers(plan, context):
            held[parent, fate].append(change.address)
        # Replacing a subnet can replace what is in it. Then only this finding keeps that from being applied.
        dragged = {change.address for change in spread(plan, context)} if held else set()
        for (parent, fate), addresses in held.items():
            listed = sorted(set(addresses))
            names = ", ".join(listed[:_LISTED])
            if len(listed) > _LISTED:
                names += f" and {len(listed) - _LISTED} more"
            remedy = f"Keep it, or remove what holds it, or replace that too (-replace='{listed[0]}')."
            if parent.is_group:
                remedy += " To delete its content too, set prevent_deletion_if_contains_resources = false."
            yield Finding(
                self.name,
                Severity.ERROR if fate.certain else Severity.WARNING,
                parent.change.address,
                f"It is {verb(parent.change)}, but the delete {'will' if fate.certain else 'may'} be "
                f"refused: {fate.why}. It is held by {names}.",
                remedy,
                guard=fate.certain and not dragged.isdisjoint(listed),
            )


def blockers(plan: Plan, context: Context) -> Iterator[tuple[Change, Deletion, Fate]]:
    """Each resource that holds up a delete, leaving aside replacements that only our corrections cause."""
    deletions = deletions_in(plan, context)
    if not deletions:
        return
    dragged = set(spread(plan, context))
    for change in plan.changes:
        if (stays(change) or change in dragged) and not deletions.taking(change):
            inside = (each for each in deletions.around(change) if each[1].outcome is Outcome.BLOCKS)
            if found := next(inside, None):
                yield change, *found
            yield from ((change, *each) for each in _used_by(change, deletions, context))


def _used_by(change: Change, deletions: Deletions, context: Context) -> Iterator[tuple[Deletion, Fate]]:
    for attribute, refusal in refusals_by_user(change.type):
        planned = select(change.after, attribute)
        kept = {meaning(value) for _, value in leaves(planned)}
        for _, value in leaves(select(change.before, attribute)):
            target = parse(value)
            found = map(deletions.at, homes_of_id(target, inclusive=True)) if target else ()
            parents = [each for each in found if each and each.change.type in refusal.parents]
            if not parents:
                continue
            # The outermost is the one that the user asked for.
            parent = parents[-1]
            # An update to a replacement's ID has to wait for the replacement, and so for the delete.
            waits = has_unknown(planned) and parent.change.action is Action.REPLACE
            if meaning(value) in kept or (waits and not parent.change.create_first):
                certain = refusal.evidence != "unverified" and context.refreshed
                yield parent, Fate(Outcome.BLOCKS, certain, refusal.why)
