"""Decides whether a command is wrapped, and runs it."""

import os
import sys

from trueplan.engine.arguments import Invocation, parse_invocation
from trueplan.engine.find import Engine
from trueplan.errors import UserError
from trueplan.settings_file import load_settings


def run_wrapped(engine: Engine, arguments: list[str]) -> int | None:
    """The exit code, or None if the command is left to the engine."""
    invocation = parse_invocation(arguments, os.environ)
    if invocation.asks_for_help or _engine_will_refuse(invocation):
        return None
    if sys.platform == "win32":
        raise UserError(
            f"`trueplan {invocation.command}` needs Linux or macOS.",
            "Use WSL, or run the engine itself and review its plan with `trueplan check`.",
        )
    from trueplan.engine.supervisor import InterruptedRunError, Supervisor
    from trueplan.wrapper.commands import run_command
    from trueplan.wrapper.outcome import report_target
    from trueplan.wrapper.prospects import Uncorrected, assess
    from trueplan.wrapper.runner import Runner

    settings = load_settings(invocation.directory)
    report_target()
    # A saved plan has its own copy of the configuration, which was checked when it was made.
    is_saved = invocation.command == "apply" and bool(invocation.operands)
    found = assess(engine, invocation.directory, constraints=not is_saved)
    if isinstance(found, Uncorrected):
        if found.surprising:
            print(
                f"trueplan: no corrections apply: {found.reason}. {found.remedy}", file=sys.stderr, flush=True
            )
        return None
    try:
        with Supervisor() as supervisor:
            return run_command(Runner(engine, invocation, found, settings, supervisor))
    except InterruptedRunError:
        print("\ntrueplan: interrupted. Nothing was applied.", file=sys.stderr)
        return 1


def _engine_will_refuse(invocation: Invocation) -> bool:
    """Whether the engine is certain to reject a command line, which it then does in its own words."""
    command, operands = invocation.command, invocation.operands
    if not invocation.directory.is_dir():
        return True
    if command == "plan":
        return bool(operands) or invocation.has("auto-approve")
    if command not in ("apply", "destroy"):
        return False
    if invocation.has("out", "detailed-exitcode", "generate-config-out"):
        return True
    if operands:
        return command == "destroy" or len(operands) > 1 or not (invocation.directory / operands[0]).exists()
    other_mode = command == "destroy" and (invocation.switch("destroy") or invocation.switch("refresh-only"))
    return other_mode or (invocation.switch("json") and not invocation.switch("auto-approve"))
