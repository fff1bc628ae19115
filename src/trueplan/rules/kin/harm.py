"""Findings that keep our own replacements from destroying more than Azure would."""

from collections.abc import Iterator

from trueplan.family.fate import Deletion
from trueplan.family.survey import Survey
from trueplan.model.change import Change
from trueplan.model.finding import Finding, Severity
from trueplan.quoting import shell_flag
from trueplan.rules.blocked_delete import BlockedDelete
from trueplan.rules.kin.refusals import hold_finding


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
        elif Deletion(change, context.provider_for(survey.plan, change), context.provider_version).purges:
            yield error(
                change,
                "Azure deletes it with its group, but softly. Replacing it would also purge it.",
                f"To purge it, add {shell_flag('replace', change.address)}. To have it recovered instead, "
                "turn its purge off in the provider's features.",
            )

    explained = set(excused)
    for hold in survey.holds:
        address = hold.parent.change.address
        waived = any(each.covers(BlockedDelete.name, address) for each in context.settings.waivers)
        if hold.harmful and not waived:
            explained.update(hold.holders)
            if not context.settings.enabled(BlockedDelete.name):
                yield hold_finding(rule, hold)

    for change in survey.dragged:
        if change not in explained:
            yield error(
                change,
                "It would be replaced only because it reads a lost child that trueplan replaces. Azure would "
                "not have deleted it.",
                f"To replace it too, add {shell_flag('replace', change.address)}. To keep it, add the "
                "attribute that forces its replacement to ignore_changes.",
            )
