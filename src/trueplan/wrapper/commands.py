"""The wrapped commands."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from trueplan.engine.dialogue import Dialogue
from trueplan.engine.variables import ephemeral_variables, given_variables
from trueplan.errors import UserError
from trueplan.model.plan import Plan
from trueplan.wrapper.outcome import Outcome
from trueplan.wrapper.reviewer import Reviewer
from trueplan.wrapper.runner import Runner
from trueplan.wrapper.streams import apply_output

if TYPE_CHECKING:
    from trueplan.plugin.journal import Journal

_NO_CHANGES, _FAILED, _CHANGES = 0, 1, 2
# A saved plan has these built in.
_PLANNING_FLAGS = (
    *("destroy", "refresh", "refresh-only", "replace", "invoke"),
    *("target", "target-file", "exclude", "exclude-file", "var", "var-file"),
)


class _Planned(NamedTuple):
    code: int  # As with -detailed-exitcode, after the review.
    plan: Plan | None  # None if it did not have to be read.


def run_command(runner: Runner) -> int:
    command = runner.invocation.command
    outcome = Outcome(runner.invocation, runner.settings)
    try:
        if command == "plan":
            return _plan(runner, outcome)
        if command == "apply" and runner.invocation.operands:
            return _apply_saved(runner, outcome)
        if command in ("apply", "destroy"):
            return _apply(runner, outcome)
        # These have no finished plan to review.
        arguments = [command, *runner.invocation.without(), *runner.invocation.operands]
        ran = runner.run(arguments, runner.stage(replaces=command == "test"))
        outcome.tell_corrections(ran.journal)
        return ran.code
    finally:
        outcome.write_reports()


def _plan(runner: Runner, outcome: Outcome) -> int:
    invocation = runner.invocation
    named = invocation.value("out")
    flags = invocation.without("out", "detailed-exitcode")
    _ask_for_ephemeral_variables(runner)
    code = _make_plan(runner, outcome, flags, named).code
    if code == _CHANGES and named:
        outcome.tell_how_to_apply(named)
    elif code == _CHANGES and not invocation.switch("json") and not os.environ.get("TF_IN_AUTOMATION"):
        Dialogue(runner.engine, invocation).plan_not_saved()
    return 0 if code == _CHANGES and not invocation.switch("detailed-exitcode") else code


def _apply(runner: Runner, outcome: Outcome) -> int:
    invocation = runner.invocation
    is_destroy = invocation.command == "destroy"
    has_ephemeral = _ask_for_ephemeral_variables(runner)
    planning = [*invocation.without("auto-approve"), *(["-destroy"] if is_destroy else [])]
    code, plan = _make_plan(runner, outcome, planning, None)
    if code not in (_NO_CHANGES, _CHANGES):
        return code
    if code == _CHANGES and not invocation.switch("auto-approve"):
        try:
            if not Dialogue(runner.engine, invocation).approved(
                destroy=is_destroy or invocation.switch("destroy")
            ):
                return _FAILED
        except EOFError as error:
            raise UserError(
                "error asking for approval: EOF. Nothing was applied.",
                "Answer the prompt, or add -auto-approve.",
            ) from error
    variables = (
        invocation.only("var", "var-file") if has_ephemeral else Reviewer(runner).variables_for_saved_plan()
    )
    arguments = ["apply", *invocation.without(*_PLANNING_FLAGS), *variables, str(_private_plan(runner))]
    read = apply_output(as_json=invocation.switch("json"), destroy=is_destroy)
    ran = runner.run(arguments, runner.stage(planned=_planned_values(plan)), read=read)
    outcome.tell_corrections(ran.journal)
    return ran.code


def _apply_saved(runner: Runner, outcome: Outcome) -> int:
    invocation = runner.invocation
    reviewer = Reviewer(runner)
    plan = reviewer.read(invocation.directory / invocation.operands[0])
    if not outcome.tell_findings(reviewer.judge(plan, None, [])):
        return _FAILED
    arguments = ["apply", *invocation.without(), "--", *invocation.operands]
    ran = runner.run(arguments, runner.stage(planned=_planned_values(plan)))
    outcome.tell_corrections(ran.journal)
    return ran.code


def _make_plan(runner: Runner, outcome: Outcome, flags: list[str], named: str | None) -> _Planned:
    """Plan to the file that the user named, or to a private one, and review it."""
    invocation = runner.invocation
    file = invocation.directory / named if named else _private_plan(runner)
    replaces = not (
        invocation.command == "destroy" or invocation.switch("destroy") or invocation.switch("refresh-only")
    )
    arguments = ["plan", *flags, "-detailed-exitcode", f"-out={named or file}"]
    code, journal = runner.run(arguments, runner.stage(replaces=replaces), hints=bool(named))
    if code not in (_NO_CHANGES, _CHANGES):
        return _Planned(code, None)
    accepted, plan = False, None
    try:
        runner.supervisor.resume()
        reviewer = Reviewer(runner)
        if code == _CHANGES or (outcome.has_reports and journal.corrections):
            plan = reviewer.read(file)
        outcome.tell_corrections(journal, plan)
        passed = plan is None or outcome.tell_findings(reviewer.judge(plan, journal, flags))
        if passed and (named or invocation.command != "plan"):
            _store_records(file, journal)
        accepted = passed
    finally:
        # A plan that was rejected, or not judged at all, must not be left for a later step to apply.
        if not accepted and file.is_file():
            file.unlink()
    return _Planned(code if accepted else _FAILED, plan)


def _store_records(file: Path, journal: "Journal") -> None:
    if journal.rewritten:
        from trueplan.engine.planfile import store_records

        store_records(file, journal.rewritten)


def _ask_for_ephemeral_variables(runner: Runner) -> bool:
    """Prompt once for what each stage would prompt for again. Returns whether there are any at all."""
    invocation = runner.invocation
    variables = ephemeral_variables(invocation, tofu=runner.engine.is_tofu)
    interactive = invocation.switch("input", default=True) and not invocation.switch("json")
    if variables and interactive and os.environ.get("TF_INPUT", "").lower() not in ("0", "f", "false"):
        given = set(given_variables(invocation, os.environ))
        for each in variables:
            if each.required and each.name not in given:
                try:
                    answer = Dialogue(runner.engine, invocation).ask(
                        f"var.{each.name} (ephemeral)", each.description, secret=each.sensitive
                    )
                except EOFError:
                    # The engine says which variables have no value.
                    break
                runner.extra_environment[f"TF_VAR_{each.name}"] = answer
    return bool(variables)


def _private_plan(runner: Runner) -> Path:
    return runner.supervisor.folder / "plan"


def _planned_values(plan: Plan | None) -> dict[tuple[str, str], dict[str, object]]:
    changes = plan.changes if plan else []
    return {(change.type, change.id): change.after for change in changes if change.before and change.after}
