"""The report for code scanning: SARIF 2.1.0."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from trueplan import __version__
from trueplan.model.finding import Finding
from trueplan.report.plain import as_json, plain
from trueplan.report.result import Result, by_severity, unchecked
from trueplan.report.sets import set_lines

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(
    results: list[Result], *, descriptions: Mapping[str, str] | None = None, notes: Sequence[str] = ()
) -> str:
    """`descriptions` has each rule's text by its name, with a summary as the first line."""
    names = sorted({finding.rule for result in results for finding in result.findings})
    rules = [_rule(name, (descriptions or {}).get(name, "")) for name in names]
    failures = [
        {"level": "error", "message": _message(text), "locations": [_location(result.name, None)]}
        for result in results
        if (text := result.error or result.failure)
    ]
    told = [
        *(f"Not checked: {each}" for each in unchecked(results)),
        *(
            f"Not checked: {each.stack.folder} has no plan and no report."
            for each in results
            if not each.name
        ),
        *(f"{each.name}: {text}" for each in results for text in _about(each)),
        *notes,
    ]
    notifications = [*failures, *({"level": "note", "message": _message(each)} for each in told)]
    run = {
        "tool": {"driver": {"name": "trueplan", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notifications}],
        "results": [
            _result(finding, result.name, names.index(finding.rule))
            for result in results
            for finding in by_severity(result.findings)
        ],
    }
    return as_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _about(result: Result) -> list[str]:
    sets = " ".join(line.strip() for line in set_lines(result.set_changes))
    return [*result.remarks, *([sets] if sets else [])]


def _rule(name: str, description: str) -> dict[str, Any]:
    explain = f"Run `trueplan explain {name}` for what this rule does and why."
    if not description:
        return {"id": name, "help": {"text": explain}}
    paragraphs = [" ".join(each.split()) for each in description.split("\n\n")]
    return {
        "id": name,
        "shortDescription": {"text": paragraphs[0]},
        # Code scanning takes about 1,000 characters here.
        "fullDescription": {"text": " ".join(paragraphs[:2])},
        "help": {"text": "\n\n".join([*paragraphs, explain])},
    }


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
        "message": _message(f"{subject}{finding.message} {finding.remedy}".rstrip(), finding.snippet),
        "locations": [location],
        # Instances of one block share a line, and would otherwise be folded into one alert.
        "partialFingerprints": {"trueplan/v1": hashlib.sha256(identity.encode()).hexdigest()},
        "properties": {"plan": plan, **({"snippet": finding.snippet} if finding.snippet else {})},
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


def _message(text: str, snippet: str = "") -> dict[str, str]:
    lines = [text, "", *snippet.splitlines()] if snippet else [text]
    # Even in plain text, SARIF reads `[words](target)` as a link.
    return {"text": "\n".join(map(plain, lines)).replace("](", "] (")}
