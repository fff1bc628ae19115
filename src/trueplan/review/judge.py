"""Runs the rules over a finished plan, and applies the user's severities and waivers."""

import inspect
from dataclasses import replace

from trueplan.model.context import Context
from trueplan.model.finding import Finding, Severity
from trueplan.model.plan import Plan
from trueplan.quoting import toml_string
from trueplan.rules import RULES
from trueplan.rules.failure import RuleError, blaming
from trueplan.settings import Settings, matches


def judge(plan: Plan, context: Context) -> list[Finding]:
    """Raises UserError if a rule fails, except in a report-only run, which nothing may block."""
    settings = context.settings
    findings: list[Finding] = []
    for rule in RULES:
        if not settings.enabled(rule.name):
            continue
        try:
            with blaming(rule.name):
                findings += [_as_chosen(each, settings) for each in rule.review(plan, context)]
        except RuleError as error:
            if not settings.report_only:
                raise
            findings.append(Finding(rule.name, Severity.ERROR, "", error.cause, error.remedy, guard=True))
    return findings


def descriptions() -> dict[str, str]:
    """What each rule does and why, by its name. The first line is a summary."""
    return {rule.name: inspect.getdoc(rule) or "" for rule in RULES}


def _as_chosen(finding: Finding, settings: Settings) -> Finding:
    if finding.severity is Severity.NOTE:
        return finding
    for waiver in settings.waivers:
        if waiver.covers(finding.rule, finding.address):
            message = f"{finding.message} Waived: {waiver.reason}"
            return replace(
                finding,
                severity=Severity.NOTE,
                message=message,
                remedy="",
                snippet="",
                detail=None,
                waived=True,
            )
    for waiver in settings.idle_waivers:
        if waiver.covers(finding.rule, finding.address) and matches(waiver.stack, settings.stack):
            finding = replace(finding, message=f"{finding.message} Its waiver expired on {waiver.expires}.")
            break
    level = settings.levels.get(finding.rule)
    is_fixed = finding.guard and finding.severity is Severity.ERROR
    severity = finding.severity if level is None or is_fixed else Severity(level)
    if severity is not Severity.ERROR:
        return replace(finding, severity=severity)
    stack = "" if settings.stack == "." else f", stack = {toml_string(settings.stack)}"
    waive = (
        f'To waive it, add to .trueplan.toml a [[waiver]] with rule = "{finding.rule}", '
        f"address = {toml_string(finding.address or '*')}{stack} and a reason."
    )
    return replace(finding, severity=severity, remedy=f"{finding.remedy} {waive}".strip())
