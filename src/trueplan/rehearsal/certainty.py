"""Whether the real apply is certain to meet an error that the provider gave in a rehearsal."""

import re
from collections.abc import Iterable, Mapping

from trueplan.arm.ids import fold, parse
from trueplan.model.api_call import Answered
from trueplan.model.change import Action, Change
from trueplan.model.values import has_unknown, leaves
from trueplan.rehearsal.step import StepResult

_NOT_FOUND = re.compile(
    r"\b404\b|not ?found|no such|(does ?n[o']t|no longer) exist|(could ?n[o']t|can ?not|unable to|failed to)"
    r" (be )?(find|found|locate|determine)"
    # What stands in for another stack's output may not even be an ID.
    r'|parsing (the \w+ ID|Azure ID|")|cannot parse',
    re.IGNORECASE,
)
# The provider's patience with the twin says nothing about Azure.
_TIMED_OUT = re.compile(r"deadline exceeded|context canceled|timeout while waiting", re.IGNORECASE)
_GROUP_DEPTH = 4


def doubt_about(result: StepResult, change: Change, others: Mapping[Change, list[StepResult]]) -> str:
    """Why the apply may not fail as a step did, or an empty string.

    `others` has every change of the plan, of any provider, with those of its steps that were rehearsed.
    """
    text = f"{result.error.summary} {result.error.detail}" if result.error else ""
    if result.has_written:
        return "it came after a write, and Azure's answers to writes are imitated"
    if any(call.answered is not Answered.REAL for call in result.calls) or _TIMED_OUT.search(text):
        return "it may rest on an imitated answer"
    if _reads_what_may_be_deleted(result, change, others):
        return "it rests on an object whose delete was not rehearsed"
    earlier = {each: steps for each, steps in others.items() if each.block in change.depends_on}
    if result.import_id:
        # The object is there now, and no create of this provider's takes it away.
        earlier = {each: steps for each, steps in earlier.items() if not _is_azurerm_create(each)}
    if not all(_is_rehearsed(each, steps) for each, steps in earlier.items()):
        return "it depends on a change that was not wholly rehearsed"
    if result.import_id:
        return "" if result.calls else "it rests on no answer from Azure"
    if _NOT_FOUND.search(text) or _misses_another_object(result):
        return "what is missing may be created first, as by another stack"
    if _has_invented_input(result, change):
        return "it may rest on a value that only the apply will know"
    if _reads_below_a_write(result, (step for steps in earlier.values() for step in steps)):
        return "an earlier change may alter what it rests on"
    return ""


def _is_azurerm_create(change: Change) -> bool:
    return change.is_azurerm and change.action is Action.CREATE


def _is_rehearsed(change: Change, steps: list[StepResult]) -> bool:
    """A replacement needs its create. Its delete may be one that is never sent."""
    ends_right = any((step.step.planned is None) == (change.action is Action.DELETE) for step in steps)
    return ends_right and all(step.is_clean for step in steps)


def _reads_what_may_be_deleted(
    result: StepResult, change: Change, others: Mapping[Change, list[StepResult]]
) -> bool:
    def is_gone_first(other: Change) -> bool:
        return other.deletes and not other.create_first and (other is not change or result.step.prior is None)

    def is_deleted(steps: list[StepResult]) -> bool:
        return any(step.step.planned is None and step.is_clean and step.has_written for step in steps)

    doubtful = [each.id for each, steps in others.items() if is_gone_first(each) and not is_deleted(steps)]
    paths = [call.path for call in result.calls if call.status != 404]
    return any(
        _is_within(path, scope) for scope in filter(None, doubtful) for path in (*paths, result.import_id)
    )


def _misses_another_object(result: StepResult) -> bool:
    """A create begins by finding its own object missing."""
    calls = result.calls[1:] if result.step.prior is None else result.calls
    own = f"/{result.step.name}"
    is_create = result.step.prior is None
    return any(call.status == 404 and not (is_create and fold(call.path).endswith(own)) for call in calls)


def _has_invented_input(result: StepResult, change: Change) -> bool:
    """An ID follows from names, so it is the same in Azure. Any other value from the twin may not be."""
    for name, planned in (change.after or {}).items():
        if has_unknown(planned):
            known = [leaf for _, leaf in leaves(planned)]
            given = (leaf for _, leaf in leaves(result.step.config.get(name)))
            if any(leaf is not None and leaf not in known and not parse(leaf) for leaf in given):
                return True
    return False


def _reads_below_a_write(result: StepResult, earlier: Iterable[StepResult]) -> bool:
    """A write to a cluster can change its node pools, and the reverse. One to a group changes nothing."""
    written = {call.path for step in earlier for call in step.calls if call.is_write}
    scopes = [path for path in written if path.count("/") > _GROUP_DEPTH]
    paths = [call.path for call in result.calls if call.status != 404 and call.path.count("/") > _GROUP_DEPTH]
    return any(_is_within(path, scope) or _is_within(scope, path) for scope in scopes for path in paths)


def _is_within(path: str, scope: str) -> bool:
    return f"{fold(path)}/".startswith(f"{fold(scope)}/")
