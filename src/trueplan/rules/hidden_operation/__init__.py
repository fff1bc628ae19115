"""The rule `hidden-operation`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from trueplan.arm.ids import fold
from trueplan.catalog.hidden_operations import Entry, Refusal, entries_by_type
from trueplan.hooks.rule import Rule
from trueplan.model.api_call import ApiCall
from trueplan.model.change import Action, Change
from trueplan.model.context import Context
from trueplan.model.finding import Finding, Severity
from trueplan.model.plan import Plan
from trueplan.model.values import select
from trueplan.model.verdict import Doubt, some
from trueplan.rules.hidden_operation.cases import Match, matches
from trueplan.rules.hidden_operation.conditions import Update
from trueplan.rules.hidden_operation.coverage import coverage_text

_REMEDY = "Apply it at a time when that is acceptable, or take the edit back."


@dataclass(frozen=True)
class Operation:
    """Something that the provider does during an update in place."""

    certain: bool
    # The changed attributes that cause it, as in `os_disk.disk_size_gb`.
    attributes: tuple[str, ...]
    # Completes the sentence "The provider will ...".
    what: str
    # The IDs that get a DELETE, as far as they are known. They are built from values that may be sensitive.
    deletes: tuple[str, ...] = ()
    # Whether the plan's diff already says all of it, so that only a lock's refusal is worth reporting.
    expected: bool = False
    cost: str = ""
    remedy: str = ""
    # What it depends on, if it is not certain.
    doubts: tuple[str, ...] = ()


class HiddenOperation(Rule):
    """Warns when an update in place deletes, stops or rotates something.

    A plan shows "update in-place" for a new node pool size, a larger OS disk or a renamed DNS zone
    group, and the provider then deletes the pool, stops the VM or drops the DNS records. This rule
    names the attribute, what the provider does and what it costs. It says "will" where the plan
    settles the matter, and "may" where that takes an unknown value, a `features` switch that the
    plan does not show, or a fact that only Azure has. It changes nothing in the plan.
    """

    name = "hidden-operation"

    def coverage(self) -> Iterable[str]:
        return coverage_text()

    def review(self, plan: Plan, context: Context) -> Iterator[Finding]:
        for change in plan.changes:
            for operation in hidden_operations(plan, change, context):
                if not operation.expected:
                    message = _message(operation)
                    yield Finding(self.name, Severity.WARNING, change.address, message, operation.remedy)

    def hidden_calls(self, plan: Plan, change: Change, context: Context) -> Iterator[ApiCall]:
        for operation in hidden_operations(plan, change, context):
            causes = " and ".join(f"`{attribute}`" for attribute in operation.attributes)
            doubt = "" if operation.certain else "the provider does not send that delete in every case"
            for target in operation.deletes:
                yield ApiCall(
                    "DELETE", target, purpose=f"the delete that changing {causes} takes", doubt=doubt
                )


def hidden_operations(plan: Plan, change: Change, context: Context) -> list[Operation]:
    """What the provider does, or may do, to carry out a change. Empty unless it is an update in place."""
    if change.action is not Action.UPDATE or change.before is None or change.after is None:
        return []
    operations: dict[str, Operation] = {}
    for name, entry in entries_by_type().get(change.type, {}).items():
        if entry.unless in operations:
            continue
        provider, is_held = context.provider_for(plan, change), context.shared(_HeldIds, plan)
        update = Update(change.before, change.after, entry.sets, provider, context.provider_version, is_held)
        if found := [match for case in entry.cases for match in matches(case, update)]:
            certain = [match for match in found if match.verdict is True]
            operations[name] = _refused(_operation(entry, certain or found), entry.refusal, update)
    return list(operations.values())


def _operation(entry: Entry, found: list[Match]) -> Operation:
    verdict = some(match.verdict for match in found)
    return Operation(
        certain=verdict is True,
        attributes=tuple(dict.fromkeys(match.attribute for match in found)),
        what=entry.does,
        deletes=tuple(dict.fromkeys(target for match in found for target in match.deletes)),
        expected=entry.kind == "expected",
        cost=entry.cost,
        remedy=entry.remedy or _REMEDY,
        doubts=verdict.reasons if isinstance(verdict, Doubt) else (),
    )


def _refused(operation: Operation, refusal: Refusal | None, update: Update) -> Operation:
    """The failure that takes an operation's place, if there is one for certain; else the operation."""
    if refusal is None or not any(match.verdict is True for match in matches(refusal.case, update)):
        return operation
    what = f"try to {operation.what}, and fail the apply because {refusal.because}"
    cost = f"If it went ahead: {operation.cost}"
    return replace(operation, what=what, deletes=(), cost=cost, remedy=refusal.remedy)


class _HeldIds:
    """The IDs that a plan's resources hold, by type and attribute. Searching anew would be quadratic."""

    def __init__(self, plan: Plan, context: Context) -> None:
        self._plan = plan
        self._known: dict[tuple[str, str], set[str]] = {}

    def __call__(self, resource_type: str, attribute: str, resource_id: str) -> bool:
        if (resource_type, attribute) not in self._known:
            self._known[resource_type, attribute] = {
                fold(value)
                for change in self._plan.changes
                if change.type == resource_type and not change.deletes
                for value in select(change.before, attribute)
                if isinstance(value, str)
            }
        return fold(resource_id) in self._known[resource_type, attribute]


def _message(operation: Operation) -> str:
    attributes = _listed(f"`{attribute}`" for attribute in operation.attributes)
    verb = "will" if operation.certain else "may"
    doubts = f" That depends on {_listed(operation.doubts)}." if operation.doubts else ""
    return (
        f"The plan shows an update in place, but to change {attributes} the provider {verb} "
        f"{operation.what}.{doubts} {operation.cost}"
    )


def _listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


RULE = HiddenOperation()
