"""Reads a saved plan through the engine, and has the rules judge it."""

import importlib
import json
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from trueplan.engine.show import ShowError, plan_json
from trueplan.errors import UserError
from trueplan.model.context import Context
from trueplan.model.finding import Finding
from trueplan.model.plan import Plan
from trueplan.plugin.stage import Stage
from trueplan.wrapper.answers import Answers
from trueplan.wrapper.runner import Runner

if TYPE_CHECKING:
    from trueplan.plugin.journal import Journal

_REVIEW_MODULES = ("review.reader", "review.judge", "azure.reader", "azure.sign_in", "azure.listing")


def _load_review() -> None:
    """These imports take half a second, and a core is idle while the engine shows the plan."""
    for name in _REVIEW_MODULES:
        importlib.import_module(f"trueplan.{name}")


class Reviewer:
    def __init__(self, runner: Runner, answers: Answers) -> None:
        self._runner = runner
        self._answers = answers
        # That of the last review.
        self.context: Context | None = None

    def read(self, file: Path, name: str = "the plan") -> Plan:
        capture = partial(self._runner.capture, stage=self._runner.stage(), meanwhile=_load_review)
        try:
            shown = plan_json(capture, file, self._answers.for_show)
        except ShowError as error:
            said = str(error).replace(str(file), name)
            raise UserError(
                f"The engine could not show {name} for review, so nothing was applied:\n{said}",
                "Make the plan again with `trueplan plan`, in this folder and with this engine.",
            ) from None
        from trueplan.review.reader import read_plan
        from trueplan.review.stored_order import with_stored_order

        return with_stored_order(read_plan(shown, name), file)

    def judge(self, plan: Plan, journal: "Journal | None", flags: list[str]) -> list[Finding]:
        """`journal` and `flags` are those of the run that made the plan, if it was ours."""
        from trueplan.azure.reader import Reader
        from trueplan.review.judge import judge

        runner = self._runner
        self.context = Context(
            runner.settings,
            runner.version,
            wrapped=True,
            refreshed=runner.invocation.refreshes_everything,
            azure=Reader(runner.invocation.directory),
            witness=journal,
            uncorrected=cache(partial(self._without_replacements, plan, flags)) if journal else None,
            at_rest=cache(partial(self._at_rest, plan, flags)) if journal else None,
            environment=runner.environment,
        )
        return judge(plan, self.context)

    def blame(self, journal: "Journal", flags: list[str]) -> list[Finding]:
        """For a plan that has failed: a finding if it does not fail without our replacements."""
        from trueplan.rules.kin.failed import failure_finding

        runner = self._runner
        if not journal.replacements or runner.supervisor.interrupted:
            return []
        try:
            plan = self._without_replacements(Plan([]), flags)
        except UserError:
            return []
        context = Context(runner.settings, runner.version, witness=journal, environment=runner.environment)
        return [failure_finding(plan, context)]

    def _without_replacements(self, plan: Plan, flags: list[str]) -> Plan:
        return self._plan_again(plan, flags, self._runner.stage(replaces=True, cascades=False))

    def _at_rest(self, plan: Plan, flags: list[str]) -> Plan | None:
        dropped = self._runner.invocation.only("replace", "refresh", "minimal-refresh")
        kept = [word for word in flags if word not in dropped]
        try:
            return self._plan_again(plan, [*kept, "-refresh=false"], self._runner.stage(at_rest=True))
        except UserError:
            return None

    def _plan_again(self, plan: Plan, flags: list[str], stage: Stage) -> Plan:
        """Plan out of the user's sight. The first plan's variables answer any prompt."""
        runner = self._runner
        file, variables = (runner.supervisor.folder / name for name in ("second", "second.tfvars.json"))
        variables.write_text(
            json.dumps({name: each for name, each in plan.variables.items() if each is not None})
        )
        dropped = runner.invocation.only("generate-config-out", "json", "json-into")
        kept = [word for word in flags if word not in dropped]
        arguments = ["plan", f"-var-file={variables}", *kept, "-input=false", "-no-color", f"-out={file}"]
        planned = runner.capture(arguments, stage)
        if planned.code:
            raise UserError(
                f"A second plan, which checks what the corrections changed, failed:\n{planned.errors}",
                "Nothing was applied. Run the command again.",
            )
        return self.read(file)
