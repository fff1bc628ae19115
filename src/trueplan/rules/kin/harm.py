"""Findings that keep our own replacements from causing a delete that the stock engine would not send."""

from collections.abc import Iterator

from trueplan.family.planned import is_added
from trueplan.family.survey import Survey
from trueplan.model.change import Change
from trueplan.model.finding import Finding, Severity
from trueplan.quoting import shell_flag
from trueplan.rules.kin.skipped import goes_with_parent

_BLOCKED_DELETE = "blocked-delete"


def harm_findings(rule: str, survey: Survey, excused: set[Change]) -> Iterator[Finding]:
    """`excused` is what another error already explains."""
    context = survey.context
    if not survey.added:
        return

    def error(change: Change, message: str, remedy: str) -> Finding:
        return Finding(rule, Severity.ERROR, change.address, message, remedy, guard=True)

    for change in survey.added:
        if change in excused:
            continue
        if not survey.losses.is_certain(change):
            yield error(
                change,
                "trueplan planned its replacement, but the plan does not show that Azure deletes it.",
                f"To replace it anyway, add {shell_flag('replace', change.address)}. "
                f"Or set TRUEPLAN_DISABLE={rule}.",
            )

    # blocked-delete stops the plan for these, with the same remedy.
    explained = set(excused)
    if context.settings.levels.get(_BLOCKED_DELETE, "error") == "error":
        for hold in survey.holds:
            address = hold.parent.change.address
            if hold.certain and not any(
                each.covers(_BLOCKED_DELETE, address) for each in context.settings.waivers
            ):
                explained.add(hold.holder)

    for change in survey.only_ours:
        if change in explained or is_added(change, context) or goes_with_parent(change, survey):
            continue
        why = (
            "trueplan cannot hold back another provider's delete"
            if change in survey.losses.of
            else "Azure would not have deleted it"
        )
        yield error(
            change,
            f"It would be replaced only because it reads a lost child that trueplan replaces. {why}.",
            f"To replace it too, add {shell_flag('replace', change.address)}. To keep it, add the "
            "attribute that forces its replacement to ignore_changes.",
        )
