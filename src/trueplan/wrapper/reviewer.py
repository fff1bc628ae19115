"""Reads a saved plan through the engine, and has the rules judge it."""

import importlib
import json
from functools import cache, partial
from pathlib import Path

from trueplan.azure.reader import Reader
from trueplan.engine.show import ShowError, plan_json
from trueplan.errors import UserError
from trueplan.hooks.failure import attribute_errors_to
from trueplan.hooks.journal import PlanJournal
from trueplan.hooks.rule import ReviewContext
from trueplan.model.finding import Finding
from trueplan.model.plan import Plan
from trueplan.planfile import archive
from trueplan.planfile.reader import read_plan
from trueplan.planfile.stored_order import with_stored_order
from trueplan.relay.unchanged import Unchanged
from trueplan.review.judge import judge
from trueplan.rules import load_rules
from trueplan.wrapper.corrected_run import CorrectedRun
from trueplan.wrapper.input_variables import InputVariables
from trueplan.wrapper.runner import Runner


def _load_azure_client() -> None:
    """These imports take half a second, and a core is idle while the engine shows the plan."""
    for name in ("trueplan.azure.sign_in", "trueplan.azure.listing"):
        importlib.import_module(name)


class Reviewer:
    """The review of one wrapped command's plan, with the hidden plans that it may take."""

    def __init__(self, runner: Runner, variables: InputVariables) -> None:
        self._runner = runner
        self._variables = variables
        # That of the last review.
        self.context: ReviewContext | None = None

    def read(self, file: Path, name: str = "the plan") -> Plan:
        capture = partial(self._runner.capture, meanwhile=_load_azure_client)
        try:
            shown = plan_json(capture, file, self._variables.for_show)
        except ShowError as error:
            said = str(error).replace(str(file), name)
            raise UserError(
                f"The engine could not show {name} for review, so nothing was applied:\n{said}",
                "Make the plan again with `trueplan plan`, in this folder and with this engine.",
            ) from None
        return with_stored_order(read_plan(shown, name), file)

    def judge(self, plan: Plan, journal: PlanJournal | None, flags: list[str]) -> list[Finding]:
        """`journal` and `flags` are those of the run that made the plan, if it was ours."""
        runner = self._runner
        self.context = ReviewContext(
            runner.settings,
            runner.version,
            wrapped=True,
            refreshed=runner.invocation.refreshes_everything,
            azure=Reader(runner.invocation.directory),
            journal=journal,
            uncorrected=cache(partial(self._without_replacements, plan, flags)) if journal else None,
            at_rest=cache(partial(self._at_rest, plan, flags)) if journal else None,
            environment=runner.environment,
            rules=load_rules(),
        )
        return judge(plan, self.context)

    def store_records(self, file: Path, journal: PlanJournal) -> None:
        """Put the records that changed during the plan into the state that a plan file holds."""
        archive.store_records(file, journal.rewritten)

    def explain_failure(self, journal: PlanJournal, flags: list[str]) -> list[Finding]:
        """For a plan that has failed: the rules' findings, if it does not fail without their replacements."""
        runner = self._runner
        if not journal.replacements or runner.supervisor.interrupted:
            return []
        try:
            plan = self._without_replacements(Plan([]), flags)
        except UserError:
            return []
        context = ReviewContext(
            runner.settings, runner.version, journal=journal, environment=runner.environment
        )
        findings: list[Finding] = []
        for rule in load_rules():
            with attribute_errors_to(rule.name):
                findings += rule.review_failure(plan, context)
        return findings

    def _without_replacements(self, plan: Plan, flags: list[str]) -> Plan:
        return self._plan_again(plan, flags, self._runner.corrected(replaces=True, adds_replacements=False))

    def _at_rest(self, plan: Plan, flags: list[str]) -> Plan | None:
        dropped = self._runner.invocation.only("replace", "refresh", "minimal-refresh")
        kept = [word for word in flags if word not in dropped]
        run = self._runner.corrected()
        run.outer = [Unchanged()]
        try:
            return self._plan_again(plan, [*kept, "-refresh=false"], run)
        except UserError:
            return None

    def _plan_again(self, plan: Plan, flags: list[str], run: CorrectedRun) -> Plan:
        """Plan out of the user's sight. The first plan's variables answer any prompt."""
        runner = self._runner
        file, variables = (runner.supervisor.folder / name for name in ("second", "second.tfvars.json"))
        variables.write_text(
            json.dumps({name: each for name, each in plan.variables.items() if each is not None})
        )
        dropped = runner.invocation.only("generate-config-out", "json", "json-into")
        kept = [word for word in flags if word not in dropped]
        arguments = ["plan", f"-var-file={variables}", *kept, "-input=false", "-no-color", f"-out={file}"]
        planned = runner.capture(arguments, run)
        if planned.code:
            raise UserError(
                f"A second plan, which checks what the corrections changed, failed:\n{planned.errors}",
                "Nothing was applied. Run the command again.",
            )
        return self.read(file)
