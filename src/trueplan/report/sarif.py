"""The report for code scanning: SARIF 2.1.0."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from trueplan import __version__
from trueplan.model.finding import Finding
from trueplan.report.plain import as_json, plain
from trueplan.report.result import Result, by_severity, unchecked

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(results: list[Result]) -> str:
    names = sorted({finding.rule for result in results for finding in result.findings})
    failures = [
        {"level": "error", "message": _message(result.error), "locations": [_location(result.name, None)]}
        for result in results
        if result.error is not None
    ]
    notes = [{"level": "note", "message": _message(f"Not checked: {each}")} for each in unchecked(results)]
    run = {
        "tool": {"driver": {"name": "trueplan", "version": __version__, "rules": list(map(_rule, names))}},
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": failures + notes}
        ],
        "results": [
            _result(finding, result.name, names.index(finding.rule))
            for result in results
            for finding in by_severity(result.findings)
        ],
    }
    return as_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(name: str) -> dict[str, Any]:
    return {"id": name, "help": {"text": f"Run `trueplan explain {name}` for what this rule does and why."}}


def _result(finding: Finding, plan: str, rule_index: int) -> dict[str, Any]:
    # Code scanning drops a result that has no file, so the plan stands in for missing source.
    location = _location(finding.file or plan, finding.line)
    if finding.address:
        location["logicalLocations"] = [{"fullyQualifiedName": finding.address, "kind": "resource"}]
    subject = f"{finding.address}: " if finding.address else ""
    identity = ascii((plan, finding.rule, finding.address, finding.message))
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message(f"{subject}{finding.message} {finding.remedy}".rstrip()),
        "locations": [location],
        # Instances of one block share a line, and would otherwise be folded into one alert.
        "partialFingerprints": {"trueplan/v1": hashlib.sha256(identity.encode()).hexdigest()},
        "properties": {"plan": plan},
    }


def _location(file: str, line: int | None) -> dict[str, Any]:
    uri = _uri(file, Path.cwd())
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line or 1}}}


@cache
def _uri(file: str, here: Path) -> str:
    """Code scanning wants paths from the top of the repository, wherever the command ran."""
    top = next((folder for folder in (here, *here.parents) if os.path.lexists(folder / ".git")), here)
    path = Path(os.path.normpath(here / file))
    if not path.is_relative_to(top):
        return path.as_uri()
    return quote(path.relative_to(top).as_posix(), errors="surrogateescape")


def _message(text: str) -> dict[str, str]:
    # Even in plain text, SARIF reads `[words](target)` as a link.
    return {"text": plain(text).replace("](", "] (")}
