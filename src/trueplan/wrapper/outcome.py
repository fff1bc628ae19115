"""Tells the user what a wrapped command corrected and found. Standard output is the engine's alone."""

import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from trueplan.engine.arguments import Invocation
from trueplan.errors import UserError
from trueplan.model.finding import Finding, Severity
from trueplan.model.plan import Plan
from trueplan.settings import Settings

if TYPE_CHECKING:
    from trueplan.plugin.journal import Correction, Journal

_FORMATS = {".txt": "text", ".json": "json", ".sarif": "sarif", ".md": "markdown", ".markdown": "markdown"}
_NAMES_SHOWN = 3
# What these rules say of a plan holds only if trueplan applies it.
_CORRECT_AT_APPLY = ("needless-delete", "registration-clash")


def report_target() -> tuple[Path, str] | None:
    """The file and the format that TRUEPLAN_REPORT asks for."""
    if not (chosen := os.environ.get("TRUEPLAN_REPORT")):
        return None
    path = Path(chosen).absolute()
    suffix = ".sarif" if path.name.lower().endswith(".sarif.json") else path.suffix.lower()
    if suffix not in _FORMATS:
        raise UserError(f"TRUEPLAN_REPORT is {chosen!r}.", f"End its name in one of {', '.join(_FORMATS)}.")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UserError(
            f"TRUEPLAN_REPORT is {chosen!r}, which cannot be written.", "Name a file in a writable folder."
        )
    return path, _FORMATS[suffix]


class Outcome:
    def __init__(self, invocation: Invocation, settings: Settings) -> None:
        self._invocation = invocation
        self._settings = settings
        self._name = f"trueplan {invocation.command}"
        self._findings: list[Finding] = []
        self._told: set[tuple[str, ...]] = set()
        self._needs_relay: set[str] = set()
        self._summary = os.environ.get("GITHUB_STEP_SUMMARY") if os.environ.get("GITHUB_ACTIONS") else None
        self.has_reports = bool(report_target() or self._summary)
        # Why the run says nothing about a plan, until it has got as far as one.
        self._error: str | None = "The run ended before its plan was reviewed."

    def tell_corrections(self, journal: "Journal", plan: Plan | None = None) -> None:
        """Sum up the corrections that add no replacement, a line for each kind."""
        self._error = None if plan is None else self._error
        addresses = {(change.type, change.id): change.address for change in plan.changes} if plan else {}
        lines: dict[tuple[str, str], list[str]] = defaultdict(list)
        for correction in sorted(journal.corrections):
            if correction.needs_relay:
                self._needs_relay.add(correction.rule)
            if correction[:4] not in self._told:
                self._told.add(correction[:4])
                name = addresses.get((correction.type, correction.id)) or _name(correction)
                lines[correction.rule, correction.what].append(name)
                self._findings.append(
                    Finding(correction.rule, Severity.NOTE, name, f"trueplan {correction.what}.")
                )
        _sum_up(lines)

    def tell_findings(self, findings: list[Finding]) -> bool:
        """Returns whether the plan may be applied."""
        from trueplan.report import Result, render
        from trueplan.report.locate import located

        self._error = None
        findings = located(findings, self._invocation.directory) if findings else findings
        self._findings += findings
        self._needs_relay |= {each.rule for each in findings if each.rule in _CORRECT_AT_APPLY}
        # The engine has already shown a warning for each replacement that was added.
        notes: dict[tuple[str, str], list[str]] = defaultdict(list)
        for each in findings:
            if each.severity is Severity.NOTE and each.detail is None:
                notes[each.rule, each.message.removesuffix(".")].append(each.address)
        _sum_up(notes)
        if serious := [each for each in findings if each.severity is not Severity.NOTE]:
            colour = os.isatty(2) and not self._invocation.has("no-color") and not os.environ.get("NO_COLOR")
            _say("\n" + render([Result(self._name, serious)], "text", colour=colour).rstrip("\n"))
        rejected = any(each.severity is Severity.ERROR for each in findings)
        if self._settings.report_only and serious:
            would = "corrected or stopped this plan" if rejected else "corrected this plan or warned"
            _say(f"trueplan: report-only: nothing was corrected or blocked. Otherwise it would have {would}.")
        elif rejected:
            _say("trueplan: the plan was rejected. Nothing was applied" + _removed(self._invocation))
        return self._settings.report_only or not rejected

    def tell_how_to_apply(self, plan_file: str) -> None:
        if rules := sorted(filter(self._settings.corrects, self._needs_relay)):
            _say(
                f"trueplan: apply this plan with `trueplan apply {plan_file}`. The stock engine would fail "
                f"part-way, or skip the corrections of {', '.join(rules)}."
            )

    def write_reports(self) -> None:
        """A report that cannot be written does not change the outcome of a run that has already happened."""
        if not self.has_reports:
            return
        from trueplan.report import Result, render

        results = [Result(self._name, self._findings, self._error)]
        try:
            if target := report_target():
                target[0].write_text(render(results, target[1]), encoding="utf-8")
            if self._summary and self._findings:
                with Path(self._summary).open("a", encoding="utf-8") as file:
                    file.write(render(results, "markdown"))
        except (OSError, UserError) as error:
            _say(f"trueplan: a report could not be written: {error}")


def _sum_up(lines: dict[tuple[str, str], list[str]]) -> None:
    from trueplan.report.plain import plain

    for (rule, what), names in lines.items():
        listed = ", ".join(filter(None, names[:_NAMES_SHOWN]))
        if len(names) > _NAMES_SHOWN:
            listed += f" and {len(names) - _NAMES_SHOWN} more"
        _say(plain(f"trueplan: {rule}: {what}{f' ({listed})' if listed else ''}."))


def _name(correction: "Correction") -> str:
    """The relay knows no addresses."""
    return f'{correction.type} "{correction.id.rstrip("/").rpartition("/")[2]}"'


def _removed(invocation: Invocation) -> str:
    return f", and {named} was removed." if (named := invocation.value("out")) else "."


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
