"""What the user is told about a rehearsal as a whole."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from trueplan.model.finding import Finding, Severity
from trueplan.model.rehearsal import Rehearsal, RehearsalStatus
from trueplan.rehearsal import reasons
from trueplan.words import counted, listed

# It stands where a finding names its rule.
_NAME = "rehearsal"


def summary(rehearsal: Rehearsal) -> str:
    counts, total = Counter(each.status for each in rehearsal.changes.values()), len(rehearsal.changes)
    if counts[RehearsalStatus.REHEARSED] == total:
        return "rehearsed the 1 change." if total == 1 else f"rehearsed all {total} changes."
    partly = f", and {counts[RehearsalStatus.PARTLY]} partly" if counts[RehearsalStatus.PARTLY] else ""
    return f"rehearsed {counts[RehearsalStatus.REHEARSED]} of {counted(total, 'change')}{partly}."


def limits(rehearsal: Rehearsal) -> list[str]:
    """A sentence for each reason why changes cannot be rehearsed, with the first of their addresses."""
    addresses = defaultdict(list)
    for address, sentence, reason in _unfinished(rehearsal):
        if not reasons.is_failure(reason):
            addresses[sentence].append(address)
    return [f"{sentence}: {listed(names)}." for sentence, names in addresses.items()]


def unrehearsed(rehearsal: Rehearsal) -> dict[str, str]:
    """A sentence for each address that was not wholly rehearsed."""
    return {address: f"{sentence}." for address, sentence, _ in _unfinished(rehearsal)}


def failure_notes(rehearsal: Rehearsal) -> list[Finding]:
    """A note for each change whose rehearsal failed. The plan then counts as partly checked."""
    return [
        Finding(_NAME, Severity.NOTE, address, f"{sentence}.", unchecked=True)
        for address, sentence, reason in _unfinished(rehearsal)
        if reasons.is_failure(reason)
    ]


def _unfinished(rehearsal: Rehearsal) -> Iterator[tuple[str, str, str]]:
    for change, each in rehearsal.changes.items():
        if each.status is not RehearsalStatus.REHEARSED:
            extent = "Only partly" if each.status is RehearsalStatus.PARTLY else "Not"
            yield change.address, f"{extent} rehearsed, because {each.reason}", each.reason
