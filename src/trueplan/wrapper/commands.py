"""The wrapped commands."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from trueplan.engine.arguments import REVIEWED, VARIABLE_FLAGS
from trueplan.engine.dialogue import Dialogue
from trueplan.errors import UserError
from trueplan.hcl.modules import data_directory
from trueplan.model.plan import Plan
from trueplan.report import last_findings
from trueplan.rules import load_rules
from trueplan.wrapper import saved
from trueplan.wrapper.batched_refresh import refresh_options
from trueplan.wrapper.corrected_run import FirstPlan
from trueplan.wrapper.input_variables import InputVariables
from trueplan.wrapper.outcome import Outcome, tell
from trueplan.wrapper.rehearsing import Rehearsing
from trueplan.wrapper.runner import Runner
from trueplan.wrapper.stored_ids import StoredIdsReader
from trueplan.wrapper.streams import apply_output, discard, write_output

if TYPE_CHECKING:
    from trueplan.hooks.command import Command
    from trueplan.wrapper.reviewer import Reviewer

_NO_CHANGES, _FAILED, _CHANGES = 0, 1, 2
# A saved plan has these built in.
_PLANNING_FLAGS = (
    *("destroy", "refresh", "refresh-only", "minimal-refresh", "replace", "invoke"),
    *("target", "target-file", "exclude", "exclude-file", *VARIABLE_FLAGS),
)
# `plan` does not know these.
_APPLYING_FLAGS = ("auto-approve", "suppress-forget-errors")


class _Planned(NamedTuple):
    code: int  # As with -detailed-exitcode, after the review.
    plan: Plan | None  # None if it did not have to be read.


def run_command(runner: Runner, *, lists_requests: bool = False) -> int:
    outcome = Outcome(runner.invocation, runner.settings)
    code = _FAILED
    try:
        code = _run(runner, outcome, lists_requests=lists_requests)
    finally:
        has_changes = code == _CHANGES and runner.invocation.command == "plan"
        outcome.write_reports(succeeded=code == 0 or has_changes)
    return code


def _run(runner: Runner, outcome: Outcome, *, lists_requests: bool) -> int:
    invocation = runner.invocation
    if invocation.command not in REVIEWED:
        # These have no finished plan to review.
        run = runner.corrected(replaces=invocation.command == "test")
        code = runner.run([invocation.command, *invocation.without(), *invocation.operands], run)
        outcome.tell_corrections(run.journal)
        return code
    command = _ReviewedCommand(runner, outcome)
    if invocation.saved_plan:
        return command.apply_saved(invocation.saved_plan)
    with closing(command.rehearsing):
        if lists_requests:
            return command.rehearse()
        return command.plan() if invocation.command == "plan" else command.apply()


class _ReviewedCommand:
    """A `plan`, `apply` or `destroy`. The engine writes and reads only a private plan file."""

    def __init__(self, runner: Runner, outcome: Outcome) -> None:
        self._runner = runner
        self._outcome = outcome
        self._invocation = runner.invocation
        self._file = runner.supervisor.folder / "plan"
        self._dialogue = Dialogue(runner.engine, runner.invocation)
        self._variables = InputVariables(runner)
        runner.stored_ids = StoredIdsReader(lambda: self._command.storage.current())
        self.rehearsing = Rehearsing(runner)

    def plan(self) -> int:
        invocation = self._invocation
        named = invocation.value("out")
        accepted = False
        try:
            code, plan = self._make_plan(invocation.without("out", "detailed-exitcode"), kept=bool(named))
            self._after_engine_plan(plan)
            if named and code == _CHANGES and plan and self._reviewer.context:
                self._reviewer.store_rehearsal(self._file)
                for rule in load_rules():
                    rule.before_save(self._command, plan, self._reviewer.context, named)
            accepted = code in (_NO_CHANGES, _CHANGES)
        finally:
            if named:
                (saved.deliver if accepted else saved.withhold)(self._file, invocation.directory / named)
        if code != _CHANGES:
            return code
        self._dialogue.next_step(named)
        if named:
            self._outcome.tell_how_to_apply(named)
        return code if invocation.switch("detailed-exitcode") else 0

    def rehearse(self) -> int:
        """Standard output gets the list of requests, and not the engine's plan."""
        # Only this command waits for the analyses that it loads.
        from trueplan.report import requests

        invocation = self._invocation
        flags = invocation.without("out", "detailed-exitcode", "json", "reads", "input")
        code, plan = self._make_plan([*flags, "-input=false"], kept=False, read=discard)
        if plan or code == _NO_CHANGES:
            found = requests.entries(plan, self._reviewer.context)
            tree = requests.as_tree(found, reads=invocation.switch("reads"))
            write_output(requests.as_document(found) if invocation.switch("json") else tree)
        return 0 if code in (_NO_CHANGES, _CHANGES) else _FAILED

    def apply(self) -> int:
        invocation = self._invocation
        is_destroy = invocation.command == "destroy"
        planning = [*invocation.without(*_APPLYING_FLAGS), *(["-destroy"] if is_destroy else [])]
        code, plan = self._make_plan(planning, kept=True)
        self._after_engine_plan(plan)
        if code not in (_NO_CHANGES, _CHANGES):
            return code
        if code == _CHANGES and not invocation.switch("auto-approve") and not self._approved():
            return _FAILED
        flags = [*invocation.without(*_PLANNING_FLAGS), *self._variables.for_apply()]
        return self._apply(flags, plan, apply_output(as_json=invocation.switch("json"), destroy=is_destroy))

    def apply_saved(self, file: Path) -> int:
        saved.take(file, self._file)
        self._variables.ask()
        plan = self._reviewer.read(self._file, self._invocation.operands[0])
        self._after_engine_plan(plan)
        self._outcome.tell_plan(plan)
        if not self._outcome.tell_findings(self._reviewer.judge(plan, saved=self._file)):
            return _FAILED
        return self._apply(self._invocation.without(), plan, None)

    def _make_plan(
        self, flags: list[str], *, kept: bool, read: Callable[[IO[bytes]], None] | None = None
    ) -> _Planned:
        """Plan and review. A plan is `kept` if it may be applied."""
        runner, outcome = self._runner, self._outcome
        self._variables.ask()
        replaces = not (self._destroys() or self._invocation.switch("refresh-only"))
        arguments = ["plan", "-detailed-exitcode", f"-out={self._file}", *flags]
        run = runner.corrected(replaces=replaces)
        run.on_change = self.rehearsing.offer
        run.refresh = refresh_options(runner)
        code, journal = runner.run(arguments, run, hints=False, read=read), run.journal
        for sentence in run.refresh.summary.sentences() if run.refresh else ():
            tell(sentence)
        if code not in (_NO_CHANGES, _CHANGES):
            if findings := self._reviewer.explain_failure(FirstPlan(run, flags)):
                outcome.tell_findings(findings)
            return _Planned(code, None)
        runner.supervisor.resume()
        if not self._file.exists():
            # A Go program that crashes exits with 2 as well.
            raise UserError("The engine ended without saving a plan.", "See its output, and run it again.")
        plan = None
        runner.used_types = run.recorder.types if run.recorder else None
        if code == _CHANGES or (outcome.has_reports and journal.corrections):
            plan = self._reviewer.read(self._file)
        outcome.tell_plan(plan)
        outcome.tell_corrections(journal, plan)
        # An empty plan is read for its addresses alone: asking for a report must not change the verdict.
        findings = []
        if plan and code == _CHANGES:
            findings = self._reviewer.judge(plan, FirstPlan(run, flags), self.rehearsing)
            if (context := self._reviewer.context) and context.rehearsal:
                findings += outcome.tell_rehearsal(context.rehearsal)
        self.rehearsing.close()
        last_findings.save(self._invocation.directory, findings)
        if not outcome.tell_findings(findings):
            return _Planned(_FAILED, plan)
        if kept and journal.rewritten:
            self._reviewer.store_records(self._file, journal)
        return _Planned(code, plan)

    def _approved(self) -> bool:
        try:
            return self._dialogue.approved(destroy=self._destroys())
        except EOFError as error:
            raise UserError(
                "error asking for approval: EOF. Nothing was applied.",
                "Answer the prompt, or add -auto-approve.",
            ) from error

    def _apply(self, flags: list[str], plan: Plan | None, read: Callable[[IO[bytes]], None] | None) -> int:
        run = self._runner.corrected(planned=_planned_values(plan))
        with ExitStack() as stack:
            if plan and (context := self._reviewer.context):
                for rule in load_rules():
                    around = rule.around_engine_apply(self._command, plan, context, run.journal)
                    run.outer = [*run.outer, *stack.enter_context(around)]
            code = self._runner.run(["apply", *flags, str(self._file)], run, read=read)
        for rule in load_rules() if code == 0 else ():
            rule.after_engine_apply(self._command)
        self._outcome.tell_corrections(run.journal)
        return code

    def _after_engine_plan(self, plan: Plan | None) -> None:
        for rule in load_rules():
            rule.after_engine_plan(self._command, plan)

    # These two are imported late, so that the engine starts first.

    @cached_property
    def _reviewer(self) -> "Reviewer":
        from trueplan.wrapper.reviewer import Reviewer

        return Reviewer(self._runner, self._variables)

    @cached_property
    def _command(self) -> "Command":
        from trueplan.hooks.command import Command
        from trueplan.wrapper.storage import Storage

        runner, directory = self._runner, self._invocation.directory
        storage = Storage(
            runner.engine.path,
            self._invocation,
            self._file,
            lambda: (self._variables.for_show, runner.extra_environment),
        )
        return Command(storage, (directory, data_directory(directory)), tell)

    def _destroys(self) -> bool:
        return self._invocation.command == "destroy" or self._invocation.switch("destroy")


def _planned_values(plan: Plan | None) -> dict[tuple[str, str], dict[str, object]]:
    changes = plan.changes if plan else []
    return {(change.type, change.id): change.after for change in changes if change.before and change.after}
