"""`trueplan check`: the review alone, on saved plans."""

import argparse
import os
import sys
from functools import partial
from pathlib import Path

from trueplan.cli.options import Parser, folder, version
from trueplan.errors import UserError
from trueplan.model.finding import Severity
from trueplan.report import FORMATS, Result, render
from trueplan.report.console import encodable, wants_colour
from trueplan.report.plain import plain
from trueplan.review.discovery import Candidate, candidates
from trueplan.review.offline import Outcome, review
from trueplan.review.refusals import no_plans

_FAILING = {
    "error": {Severity.ERROR},
    "warning": {Severity.ERROR, Severity.WARNING},
    "note": set(Severity),
    "never": set(),
}
# Each engine that reads a binary plan starts a provider of several hundred megabytes.
_MAX_ENGINES = 4


def run(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    outcomes = _review_all(options)
    _write([outcome.result for outcome in outcomes], options.format, options.output)
    if any(outcome.result.error is not None for outcome in outcomes):
        return 1
    binding = (finding for each in outcomes if not each.report_only for finding in each.result.findings)
    return 2 if any(finding.severity in _FAILING[options.fail_on] for finding in binding) else 0


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="trueplan check",
        description="Review saved plans with trueplan's rules. Needs no credentials and changes nothing.",
        epilog="Exits with 0 if clean, 2 on a finding at or above --fail-on, 1 if it could not check.",
    )
    add = parser.add_argument
    add(
        "plans",
        nargs="+",
        metavar="PLAN",
        help="the output of `show -json`, - for standard input, a binary plan, or a folder to search",
    )
    add("--format", choices=FORMATS, default="text", help="default: text")
    add("--output", type=Path, metavar="FILE", help="write the report to a file, as UTF-8")
    add("--fail-on", choices=_FAILING, default="error", help="default: error")
    add("--provider-version", type=version, metavar="X.Y.Z", help="of azurerm (default: the lock file's)")
    add(
        "--dir",
        type=folder,
        help="the root module that the plans were made from (default: the one nearest to each plan)",
    )
    return parser


def _review_all(options: argparse.Namespace) -> list[Outcome]:
    """One outcome for each plan, however many arguments lead to it, and one for each folder without any."""
    found = {argument: candidates(argument) for argument in options.plans}
    unique: dict[str, Candidate] = {}
    for candidate in (each for group in found.values() for each in group):
        key = os.path.realpath(candidate.path)
        if key not in unique or candidate.required > unique[key].required:
            unique[key] = candidate
    reviewed = dict(zip(unique, _review_each(list(unique.values()), options), strict=True))
    fruitless = [
        Outcome(Result(argument, [], error=str(no_plans(argument))))
        for argument, group in found.items()
        if not any(reviewed[os.path.realpath(each.path)] for each in group)
    ]
    return [*filter(None, reviewed.values()), *fruitless]


def _review_each(plans: list[Candidate], options: argparse.Namespace) -> list[Outcome | None]:
    one = partial(review, directory=options.dir, version=options.provider_version)
    # Threads gain nothing on JSON, but binary plans mostly wait for the engine.
    if sum(not plan.path.endswith(".json") for plan in plans) < 2:
        return list(map(one, plans))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(_MAX_ENGINES, os.cpu_count() or 1)) as pool:
        return list(pool.map(one, plans))


def _write(results: list[Result], format: str, output: Path | None) -> None:
    if output:
        try:
            output.write_bytes(render(results, format).encode())
        except OSError as error:
            raise UserError(
                f"The report cannot be written to {output}: {error.strerror}.", "Give another --output."
            ) from None
    elif format == "text":
        text = render(results, format, colour=wants_colour(sys.stdout))
        sys.stdout.write(encodable(text, sys.stdout.encoding))
    else:
        sys.stdout.buffer.write(render(results, format).encode())
    if output or format != "text":
        # Nobody may be reading the report, and a failed step should say why in its log.
        for result in results:
            if result.error is not None:
                print(f"trueplan: {plain(result.error)}", file=sys.stderr)
