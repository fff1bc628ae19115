"""The report for a terminal or a log."""

from collections.abc import Callable, Iterator

from trueplan.model.finding import Finding, LostWith, Severity
from trueplan.report.family import families, tree
from trueplan.report.plain import plain
from trueplan.report.result import Result, by_severity, place, summary, unchecked
from trueplan.report.spelling import spellings

_BOLD, _DIM = "1", "2"
_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.NOTE: "1;36"}

Paint = Callable[[str, str], str]


def render(results: list[Result], *, colour: bool = False) -> str:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    paragraphs = [each for result in results if not result.clean for each in _plan(result, paint)]
    if sentences := unchecked(results):
        paragraphs.append(
            [paint(each, _DIM) for each in ("Not checked:", *(f"- {plain(s)}" for s in sentences))]
        )
    paragraphs.append([paint(summary(results), _BOLD)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs) + "\n"


def _plan(result: Result, paint: Paint) -> Iterator[list[str]]:
    yield [paint(f"== {plain(result.name)}", _BOLD)]
    if result.error is not None:
        yield [f"{paint('could not check', _COLOURS[Severity.ERROR])}: {plain(result.error)}"]
    findings = by_severity(result.findings)
    undrawn = families(findings)
    for finding in findings:
        if not isinstance(finding.detail, LostWith):
            yield _finding(finding, paint)
        elif members := undrawn.pop(finding.detail.root, None):
            yield ["Deleted together:", *(f"  {line}" for line in tree(finding.detail.root, members))]
            yield from (_finding(member, paint) for member in members)


def _finding(finding: Finding, paint: Paint) -> list[str]:
    heading = f"{paint(finding.severity, _COLOURS[finding.severity])} [{finding.rule}]"
    if finding.address:
        heading += f" {paint(plain(finding.address), _BOLD)}"
    if where := place(finding):
        heading += f" {paint(f'({plain(where)})', _DIM)}"
    marked = [
        paint(line, _COLOURS[finding.severity]) if line[0] == " " else line for line in spellings(finding)
    ]
    remedy = [f"Remedy: {plain(finding.remedy)}"] if finding.remedy else []
    return [heading, *(f"  {line}" for line in (plain(finding.message), *marked, *remedy))]
