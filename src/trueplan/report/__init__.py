"""Findings as text, JSON, SARIF or Markdown."""

from trueplan.report import json_report, markdown, sarif, text
from trueplan.report.result import Result

__all__ = ["FORMATS", "Result", "render"]

_FOR_FILES = {"json": json_report.render, "sarif": sarif.render, "markdown": markdown.render}
FORMATS = ("text", *_FOR_FILES)


def render(results: list[Result], format: str, *, colour: bool = False) -> str:
    """One report for all plans, in one of FORMATS. It ends with a newline."""
    return text.render(results, colour=colour) if format == "text" else _FOR_FILES[format](results)
