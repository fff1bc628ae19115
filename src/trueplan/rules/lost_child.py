"""The rule `lost-child`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from trueplan.azure.ids import fold
from trueplan.family.containment import homes, keys
from trueplan.family.fate import Deletion, Deletions, Fate
from trueplan.family.identity import keeps_naming, names_same_object
from trueplan.family.planned import deletions_in, stays, verb
from trueplan.model.change import Action, Change
from trueplan.model.context import Context
from trueplan.model.finding import Finding, LostWith, Severity
from trueplan.model.plan import Plan
from trueplan.rules.base import Rule
from trueplan.rules.blocked_delete import BlockedDelete, blockers
from trueplan.rules.spread import spread


class LostChild(Rule):
    """Replaces the children that Azure deletes with a replaced parent.

    A child that names its parent, instead of holding its ID, looks unchanged when the parent is replaced
    under the same name. The plan leaves it out, Azure deletes it with the parent, and it is missing until
    someone applies again.

    trueplan plans such a child's replacement, at any depth, and warns about each. Where that cannot be done
    safely it stops with an error and a remedy: the child does not depend on its parent, is outside -target,
    has ignore_changes = all or belongs to another provider, or replacing it would also replace something
    that Azure would have kept.
    """

    name = "lost-child"

    def replaced_parent(self, change: Change, deletions: Deletions) -> Deletion | None:
        """The parent because of which a resource that is being planned must be replaced."""
        return next((parent for parent, fate in deletions.taking(change) if fate.certain), None)

    def review(self, plan: Plan, context: Context) -> Iterable[Finding]:
        deletions = deletions_in(plan, context)
        doubles = _doubles(plan, context) if deletions or context.witness else {}
        refused = dict(self._refused_creates(plan, context, doubles))
        yield from refused.values()
        for change in plan.changes:
            if not (stays(change) or change.action is Action.REPLACE):
                continue
            if refused and not refused.keys().isdisjoint(homes(change)):
                continue
            corrected = context.witness is not None and context.witness.replaced(change)
            if parents := deletions.taking(change):
                if finding := self._judge(change, parents, doubles, context, corrected=corrected):
                    yield finding
            elif corrected and change.deletes:
                message = "trueplan planned its replacement, but the plan does not delete its parent."
                remedy = f"Plan with TRUEPLAN_DISABLE={self.name}, and please report this."
                yield Finding(self.name, Severity.ERROR, change.address, message, remedy, guard=True)
        yield from self._spread(plan, context)

    def _judge(
        self,
        child: Change,
        parents: list[tuple[Deletion, Fate]],
        doubles: dict[Change, Change],
        context: Context,
        *,
        corrected: bool,
    ) -> Finding | None:
        witness = context.witness
        chosen = [each for each in parents if not (witness and witness.replaced(each[0].change))]
        root, fate = (chosen or parents)[-1]
        parent = root.change
        lost = (
            f"Azure {'deletes' if fate.certain else 'may delete'} it when {parent.address} is {verb(parent)}"
        )
        nearest = parents[0][0].change.address

        def finding(message: str, remedy: str, *, replaceable: bool) -> Finding:
            severity = Severity.ERROR if fate.certain else Severity.WARNING
            detail = LostWith(nearest, parent.address, replaceable)
            return Finding(self.name, severity, child.address, message, remedy, detail, guard=corrected)

        # A child that is replaced for its own reasons may be moving to another parent.
        attached = keeps_naming(child.before or {}, child.after or {}, parent.id)
        if child.action is Action.REPLACE and not corrected and not attached:
            return None
        if root.returns is False and attached and child.action is not Action.UNPLANNED:
            if successor := doubles.get(parent):
                remedy = f"Add a moved block from {parent.address} to {successor.address}."
            else:
                remedy = "Point it at a parent that will exist, or remove it from the configuration."
            return finding(f"{lost}, and it still names that parent.", remedy, replaceable=False)
        if child.action is Action.UNPLANNED:
            remedy = f"Add -target='{child.address}', or plan without -target and -exclude."
            return finding(f"{lost}, and the plan leaves it out.", remedy, replaceable=False)
        unordered = [
            each.change
            for each, _ in parents
            if each.change.action is Action.REPLACE
            and each.change.block not in child.depends_on
            and each.change.block != child.block
        ]
        if unordered and attached:
            message = (
                f"{lost}, and it does not depend on {unordered[0].block}, so it cannot be recreated in order."
            )
            return finding(message, _ordering_remedy(child, unordered[0]), replaceable=True)
        if child.action is Action.REPLACE:
            message = f"{lost}, so it is replaced too."
            detail = LostWith(nearest, parent.address, replaceable=True)
            return (
                Finding(self.name, Severity.NOTE, child.address, message, "", detail) if corrected else None
            )
        remedy = f"-replace='{child.address}', or give it replace_triggered_by on its parent's id."
        if corrected:
            why = " The engine dropped trueplan's correction, as it does under ignore_changes = all."
        elif not child.is_azurerm:
            why = " trueplan does not correct the plans of other providers."
        else:
            why = ""
        through = "Add" if why or (witness and context.corrects(self.name)) else "Plan with trueplan, or add"
        message = f"{lost}, and the plan does not create it again.{why}"
        return finding(message, f"{through} {remedy}", replaceable=parent.action is Action.REPLACE)

    def _refused_creates(
        self, plan: Plan, context: Context, doubles: dict[Change, Change]
    ) -> Iterator[tuple[str, Finding]]:
        """Parents that look replaced, but whose create fails while the old object exists, by their keys.

        Stock fails at that create and has written nothing. A correction would delete the children first.
        """
        if context.witness is None or not context.corrects(self.name):
            return
        first = [each for each in plan.changes if each.action is Action.REPLACE and each.create_first]
        named_twice = [each for each in doubles if stays(each)]
        if not first and not named_twice:
            return
        occupied = {key for change in plan.changes if change.after for key in homes(change)}
        for parent in (*first, *named_twice):
            key = next((each for each in keys(parent) if each in occupied), None)
            if key is None or context.witness.replaced(parent):
                continue
            if parent in doubles and stays(parent):
                address = doubles[parent].address
                message = f"It names the same object as {parent.address}, so its create will fail."
                remedy = "Give it another name, or remove one of the two blocks."
            elif names_same_object(parent.before or {}, parent.after or {}):
                address = parent.address
                message = (
                    "It is replaced under create_before_destroy and keeps its name, so its create will fail, "
                    "after its children have been deleted."
                )
                remedy = "Give it a new name, or remove create_before_destroy from it and what depends on it."
            else:
                continue
            finding = Finding(self.name, Severity.ERROR, address, message, remedy, guard=True)
            yield key, finding

    def _spread(self, plan: Plan, context: Context) -> Iterator[Finding]:
        dragged = spread(plan, context)
        if dragged and context.settings.enabled(BlockedDelete.name):
            reported = {change for change, _, fate in blockers(plan, context) if fate.certain}
            dragged = [change for change in dragged if change not in reported]
        for change in dragged:
            yield Finding(
                self.name,
                Severity.ERROR,
                change.address,
                "It would be replaced only because it reads a lost child that trueplan replaces. Azure would "
                "not have deleted it.",
                f"To replace it too, add -replace='{change.address}'. To keep it, add the attribute that "
                "forces its replacement to ignore_changes.",
                guard=True,
            )


def _doubles(plan: Plan, context: Context) -> dict[Change, Change]:
    """For each stored object that a new block names again, that block."""
    created: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in plan.changes:
        if change.action is Action.CREATE and change.after and change.is_azurerm:
            created[change.type, fold(str(change.after.get("name")))].append(change)
    found = {}
    for old in plan.changes if created else ():
        for new in created.get((old.type, fold(str(old.before.get("name")))), ()) if old.before else ():
            if _same_provider(old, new, context) and names_same_object(old.before or {}, new.after or {}):
                found[old] = new
    return found


def _same_provider(old: Change, new: Change, context: Context) -> bool:
    if old.provider_key and new.provider_key:
        return old.provider_key == new.provider_key
    return context.witness is None or context.witness.provider_for(old) is context.witness.provider_for(new)


def _ordering_remedy(child: Change, parent: Change) -> str:
    module = ".".join(parent.block.split(".")[:-2])
    if module == ".".join(child.block.split(".")[:-2]):
        local = parent.block.removeprefix(f"{module}.")
        return f"Refer to {local} instead of spelling its name, or add depends_on = [{local}]."
    return "Pass the parent's name in as a reference, or add depends_on between the two modules."
