"""The finding for a plan that fails only with the replacements that `lost-child` added."""

from trueplan.analysis.deletions import DeletionAnalysis
from trueplan.model.context import Context
from trueplan.model.finding import Finding, Severity
from trueplan.model.plan import Plan
from trueplan.quoting import shell_flag
from trueplan.words import listed

_NAMED = 5


def failure_finding(rule: str, uncorrected: Plan, context: Context) -> Finding:
    """`context` has the journal of the failed plan."""
    journal = context.journal
    added = [each.address for each in uncorrected.changes if journal and journal.replaced(each)]
    losses = context.shared(DeletionAnalysis, uncorrected).losses.of.values()
    family = sorted({change.block for loss in losses for change in (loss.child, loss.root.change)})
    return Finding(
        rule,
        Severity.ERROR,
        "",
        f"The plan fails because trueplan replaces {listed(added, _NAMED)}, which Azure deletes "
        "with a parent. The ID of a replaced resource is unknown until the apply.",
        "Let count and for_each depend on configured values, such as a name. Or apply with "
        f"{' '.join(shell_flag('target', each) for each in family)} first, and then the rest. If the error "
        "is about prevent_destroy, keep the parent or lift the protection.",
        guard=True,
    )
