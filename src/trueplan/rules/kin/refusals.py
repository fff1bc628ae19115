"""Findings about a parent whose delete or create is going to fail."""

from trueplan.family.clashes import Clash
from trueplan.family.holds import Hold
from trueplan.family.planned import verb
from trueplan.model.change import Action
from trueplan.model.finding import Finding, Severity
from trueplan.quoting import shell_flag

_LISTED = 5


def hold_finding(rule: str, hold: Hold) -> Finding:
    parent, fate = hold.parent.change, hold.fate
    message = (
        f"It is {verb(parent)}, but the delete {'will' if fate.certain else 'may'} be refused: {fate.why}."
    )
    remedy = "Keep it, or turn that switch off in the provider's features."
    if hold.holders:
        addresses = sorted(holder.address for holder in hold.holders)
        more = f" and {len(addresses) - _LISTED} more" if len(addresses) > _LISTED else ""
        message += f" It is held by {', '.join(addresses[:_LISTED])}{more}."
        remedy = f"Keep it, or remove what holds it{_other_ways(hold, addresses[:_LISTED], more)}."
    if hold.parent.is_group:
        remedy += " To delete its content too, set prevent_deletion_if_contains_resources = false."
    if hold.harmful and not fate.certain:
        message += " The replacements that trueplan adds would be deleted before that is known."
    severity = Severity.ERROR if fate.certain or hold.harmful else Severity.WARNING
    return Finding(rule, severity, parent.address, message, remedy, guard=hold.harmful)


def _other_ways(hold: Hold, addresses: list[str], more: str) -> str:
    actions = {holder.action for holder in hold.holders}
    ways = ""
    if hold.parent.change.action is Action.REPLACE and Action.FORGET not in actions:
        flags = " ".join(shell_flag("replace", address) for address in addresses)
        ways = f", or replace that too ({flags}{more})"
    return ways + (". Widen -target to what holds it" if Action.UNPLANNED in actions else "")


def clash_finding(rule: str, clash: Clash) -> Finding:
    """Stock fails at the create, or races with it. A correction would have deleted the children by then."""
    stored, created = clash
    if stored is created:
        message = "It is replaced under create_before_destroy and keeps its name, so its create will fail."
        remedy = "Give it a new name, or remove create_before_destroy from it and from what depends on it."
    elif stored.action is Action.DELETE:
        message = f"It names the same object as {stored.address}, which is deleted with everything inside it."
        remedy = clash.move
    elif stored.action is Action.FORGET:
        message = (
            f"It names the same object as {stored.address}, which stays in Azure, so its create will fail."
        )
        remedy = "Give it another name, or add an import block for it."
    else:
        message = f"It names the same object as {stored.address}, so its create will fail."
        remedy = "Give it another name, or remove one of the two blocks."
    return Finding(rule, Severity.ERROR, created.address, message, remedy, guard=True)
