"""From a plan to edits and advice."""

from collections import defaultdict
from dataclasses import replace

from trueplan.fix.ignores import Ignores
from trueplan.fix.outcome import Advice, NoSafeEditError, Proposal
from trueplan.fix.resources import Resources
from trueplan.fix.spellings import Spellings
from trueplan.fix.triggers import Triggers
from trueplan.hcl.modules import Configuration
from trueplan.model.context import Context
from trueplan.model.finding import Filled, LostWith, Respelled, Severity
from trueplan.model.plan import Plan
from trueplan.review.judge import judge


def propose(
    plan: Plan, configuration: Configuration, context: Context, *, uncertain: bool = False
) -> Proposal:
    """With `uncertain`, what Azure only may have filled or may delete gets an edit too."""
    # A lost child's own severity tells whether it is certain, so the user's choice must not hide it.
    levels = {
        rule: level
        for rule, level in context.settings.levels.items()
        if rule != "lost-child" or level == "off"
    }
    findings = judge(plan, replace(context, settings=replace(context.settings, levels=levels)))
    resources = Resources(plan, configuration)
    triggers = Triggers(resources, findings, uncertain=uncertain)
    ignores = Ignores(resources, findings, uncertain=uncertain)
    spellings = Spellings(resources, findings)

    proposal = Proposal()
    refused: dict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
    for finding in findings:
        try:
            if isinstance(finding.detail, LostWith):
                proposal.edits.append(triggers.edit(finding, finding.detail))
            elif isinstance(finding.detail, Filled):
                proposal.edits += ignores.edits(finding, finding.detail)
            elif isinstance(finding.detail, Respelled):
                proposal.edits.append(spellings.edit(finding, finding.detail))
            elif finding.severity == Severity.ERROR:
                raise NoSafeEditError(finding.message, finding.remedy)
        except NoSafeEditError as refusal:
            refused[finding.rule, refusal.reason, refusal.instead][finding.address] = None
    proposal.advice = [
        Advice(rule, tuple(addresses), reason, instead)
        for (rule, reason, instead), addresses in refused.items()
    ]
    return proposal
