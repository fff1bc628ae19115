"""The report for programs. Within one `format_version`, fields are only ever added."""

from typing import Any

from trueplan import __version__
from trueplan.model.finding import Filled, Finding, LostWith, Respelled, Severity
from trueplan.report.plain import as_json
from trueplan.report.result import Result, by_severity, severities

FORMAT_VERSION = 1


def render(results: list[Result]) -> str:
    counts = severities(results)
    return as_json(
        {
            "format_version": FORMAT_VERSION,
            "trueplan_version": __version__,
            "summary": {
                "plans": len(results),
                "clean": sum(result.clean for result in results),
                "failed": sum(result.error is not None for result in results),
                **{f"{severity}s": counts[severity] for severity in Severity},
            },
            "plans": [
                {"name": result.name, "error": result.error, "unchecked": result.unchecked}
                for result in results
            ],
            "findings": [
                _finding(finding, result) for result in results for finding in by_severity(result.findings)
            ],
        }
    )


def _finding(finding: Finding, result: Result) -> dict[str, Any]:
    optional = {"file": finding.file, "line": finding.line, "detail": _detail(finding)}
    return {
        "plan": result.name,
        "rule": finding.rule,
        "severity": finding.severity,
        "address": finding.address,
        "message": finding.message,
        "remedy": finding.remedy,
        **{key: value for key, value in optional.items() if value is not None},
    }


def _detail(finding: Finding) -> dict[str, Any] | None:
    match finding.detail:
        case LostWith(parent=parent, root=root):
            return {"parent": parent, "root": root}
        case Respelled(path=path, stored=stored, configured=configured):
            return {"path": path, "stored": stored, "configured": configured}
        case Filled(path=path, certain=certain):
            return {"path": path, "certain": certain}
    return None
