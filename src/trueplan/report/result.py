"""What a report is made from."""

from collections import Counter
from dataclasses import dataclass

from trueplan.model.finding import Finding, Severity


@dataclass(frozen=True)
class Result:
    """The review of one plan."""

    name: str
    findings: list[Finding]
    # Why the plan could not be checked.
    error: str | None = None
    # What was not looked at, a sentence each.
    unchecked: tuple[str, ...] = ()

    @property
    def clean(self) -> bool:
        return not self.findings and self.error is None


def by_severity(findings: list[Finding]) -> list[Finding]:
    """Errors first, and otherwise in the order given."""
    order = list(Severity)
    return sorted(findings, key=lambda finding: order.index(finding.severity))


def severities(results: list[Result]) -> Counter[Severity]:
    return Counter(finding.severity for result in results for finding in result.findings)


def unchecked(results: list[Result]) -> list[str]:
    return list(dict.fromkeys(sentence for result in results for sentence in result.unchecked))


def summary(results: list[Result]) -> str:
    """One line, as in `3 plans: 2 errors, 1 warning; 1 clean; 1 could not be checked.`"""
    counts = severities(results)
    parts = [", ".join(counted(counts[each], each) for each in Severity if counts[each])]
    if clean := sum(result.clean for result in results):
        parts.append("clean" if len(results) == 1 else f"{clean} clean")
    if failed := sum(result.error is not None for result in results):
        parts.append("could not be checked" if len(results) == 1 else f"{failed} could not be checked")
    return f"{counted(len(results), 'plan')}: {'; '.join(filter(None, parts)) or 'nothing to check'}."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def place(finding: Finding) -> str:
    """`file:line`, or an empty string."""
    if not finding.file:
        return ""
    return f"{finding.file}:{finding.line}" if finding.line else finding.file
