"""A wrapped run's report: the file that TRUEPLAN_REPORT names, and GitHub's job summary."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from trueplan.errors import UserError
from trueplan.model.finding import Finding

if TYPE_CHECKING:
    from trueplan.engine.arguments import Invocation

UNFINISHED = "The run failed, or was stopped, before a plan was reviewed."

_FORMATS = {".txt": "text", ".json": "json", ".sarif": "sarif", ".md": "markdown", ".markdown": "markdown"}
# GitHub drops the whole summary of a step that is any larger.
_SUMMARY_BYTES = 1024 * 1024


def report_target() -> tuple[Path, str] | None:
    """The file and the format that TRUEPLAN_REPORT asks for."""
    if not (chosen := os.environ.get("TRUEPLAN_REPORT")):
        return None
    path = Path(chosen).absolute()
    suffix = ".sarif" if path.name.lower().endswith(".sarif.json") else path.suffix.lower()
    if suffix not in _FORMATS:
        raise UserError(f"TRUEPLAN_REPORT is {chosen!r}.", f"End its name in one of {', '.join(_FORMATS)}.")
    return path, _FORMATS[suffix]


def summary_file() -> Path | None:
    named = os.environ.get("GITHUB_STEP_SUMMARY")
    return Path(named) if named and os.environ.get("GITHUB_ACTIONS") else None


class Report:
    """Creating one replaces an earlier run's file, which a run that is killed would otherwise leave."""

    def __init__(self, invocation: "Invocation", *, report_only: bool = False) -> None:
        self.name = f"trueplan {invocation.command}{_place(invocation.directory)}"
        self.name += " (report-only)" if report_only else ""
        self.findings: list[Finding] = []
        self.error: str | None = UNFINISHED
        self.unchecked: tuple[str, ...] = ()
        self._target = report_target()
        self._summary = summary_file()
        self.wanted = bool(self._target or self._summary)
        self.write_file()

    def write_file(self) -> None:
        if self._target is None:
            return
        path, format = self._target
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._render(format))
        except OSError as error:
            raise UserError(
                f"The report {path} cannot be written: {error.strerror}.",
                "Set TRUEPLAN_REPORT to a file in a writable folder.",
            ) from error

    def add_to_summary(self) -> None:
        """One step may run many stacks, so a clean run adds nothing."""
        if self._summary is None or not (self.findings or self.error):
            return
        text = b"\n" + self._render("markdown")
        problem: str | None = "it is full"
        try:
            # A single appending write does not mix with those of parallel runs.
            with self._summary.open("ab", buffering=0) as file:
                if os.fstat(file.fileno()).st_size + len(text) <= _SUMMARY_BYTES:
                    file.write(text)
                    return
        except OSError as error:
            problem = error.strerror
        raise UserError(
            f"The job summary was not added to: {problem}.", "TRUEPLAN_REPORT writes findings to a file."
        )

    def _render(self, format: str) -> bytes:
        from trueplan.report import Result, render

        return render([Result(self.name, self.findings, self.error, self.unchecked)], format).encode()


def _place(directory: Path) -> str:
    """Tells the stacks of one job apart. Terragrunt runs each in a cache folder below it."""
    parts = Path(os.path.realpath(directory)).parts
    stack = Path(*parts[: parts.index(".terragrunt-cache")] if ".terragrunt-cache" in parts else parts)
    top = Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or "."))
    if stack == top:
        return ""
    return f" in {stack.relative_to(top) if stack.is_relative_to(top) else stack}"
