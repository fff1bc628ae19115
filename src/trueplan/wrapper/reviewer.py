"""Reads a saved plan through the engine, and has the rules judge it."""

import importlib
import json
from collections.abc import Collection
from functools import cache, partial
from pathlib import Path

from trueplan.analysis.deletions import DeletionAnalysis
from trueplan.analysis.skipped_deletes import skipped_in
from trueplan.azure.reader import Reader
from trueplan.engine.show import ShowError, plan_json
from trueplan.errors import UserError
from trueplan.hooks.failure import attribute_errors_to
from trueplan.hooks.journal import PlanJournal
from trueplan.hooks.rule import ReviewContext
from trueplan.model.finding import Finding
from trueplan.model.plan import Plan
from trueplan.planfile import archive, saved_rehearsal
from trueplan.planfile.reader import read_plan
from trueplan.planfile.stored_order import with_stored_order
from trueplan.protocol.interceptor import Interceptor
from trueplan.relay.recording import Replay
from trueplan.relay.unchanged import Unchanged
from trueplan.report.last_findings import fix_command
from trueplan.review.judge import judge
from trueplan.rules import load_rules
from trueplan.wrapper.corrected_run import CorrectedRun, FirstPlan
from trueplan.wrapper.data_sources import read_data_sources
from trueplan.wrapper.input_variables import InputVariables
from trueplan.wrapper.rehearsing import Rehearsing
from trueplan.wrapper.runner import Runner

_TARGETING = ("target", "target-file", "exclude", "exclude-file")
# Most changes in a rehearsal wait for a read of Azure. The user's own flag comes later, and wins.
_MANY_AT_ONCE = "-parallelism=32"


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
            if self._runner.used_types is not None:
                # With -target, the state can hold types that the plan never asked about.
                self._runner.used_types = None
                return self.read(file, name)
            said = str(error).replace(str(file), name)
            raise UserError(
                f"The engine could not show {name} for review, so nothing was applied:\n{said}",
                "Make the plan again with `trueplan plan`, in this folder and with this engine.",
            ) from None
        return with_stored_order(read_plan(shown, name), file)

    def judge(
        self,
        plan: Plan,
        first: FirstPlan | None = None,
        rehearsing: Rehearsing | None = None,
        *,
        saved: Path | None = None,
    ) -> list[Finding]:
        """`first` is the run that made the plan, if it was ours. Otherwise `saved` is the plan's file."""
        runner = self._runner
        context = self.context = ReviewContext(
            runner.settings,
            runner.version,
            wrapped=True,
            refreshed=runner.invocation.refreshes_everything,
            azure=Reader(runner.invocation.directory),
            journal=first.run.journal if first else None,
            uncorrected=cache(partial(self._without_replacements, plan, first)) if first else None,
            at_rest=cache(partial(self._at_rest, plan, first)) if first else None,
            environment=runner.environment,
            root_module=runner.invocation.directory if first else None,
            is_tofu=runner.engine.is_tofu,
            read_data_sources=partial(read_data_sources, runner.launch),
            rules=load_rules(),
            fix_command=fix_command(runner.invocation.directory) if first else "",
        )
        if first and rehearsing and (recorder := first.run.recorder):
            context.rehearsal = rehearsing.finish(
                plan,
                provider_of=lambda change: recorder.providers.get(context.provider_for(plan, change)),
                skipped=lambda: set(skipped_in(context.shared(DeletionAnalysis, plan))),
                run_plan=partial(self._plan_targets, plan, first),
            )
        elif saved and runner.settings.rehearsal_seconds:
            context.rehearsal = saved_rehearsal.load(saved, plan)
        return judge(plan, context)

    def store_rehearsal(self, file: Path) -> None:
        if self.context and self.context.rehearsal:
            saved_rehearsal.save(file, self.context.rehearsal)

    def store_records(self, file: Path, journal: PlanJournal) -> None:
        """Put the records that changed during the plan into the state that a plan file holds."""
        archive.store_records(file, journal.rewritten)

    def explain_failure(self, first: FirstPlan) -> list[Finding]:
        """For a plan that has failed: the rules' findings, if it does not fail without their replacements."""
        runner, journal = self._runner, first.run.journal
        if not journal.replacements or runner.supervisor.interrupted:
            return []
        try:
            plan = self._without_replacements(Plan([]), first)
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

    def _without_replacements(self, plan: Plan, first: FirstPlan) -> Plan:
        return self._plan_again(
            plan, first.flags, self._replay(first, replaces=True, adds_replacements=False)
        )

    def _at_rest(self, plan: Plan, first: FirstPlan) -> Plan | None:
        flags = self._without(first.flags, "replace", "refresh", "minimal-refresh")
        run = self._replay(first)
        run.outer = [Unchanged()]
        try:
            return self._plan_again(plan, [*flags, "-refresh=false"], run)
        except UserError:
            return None

    def _plan_targets(
        self, plan: Plan, first: FirstPlan, targets: Collection[str], outer: Interceptor, last: Interceptor
    ) -> bytes:
        """The events of the rehearsal's plan. It saves nothing, and so needs no lock on the state."""
        flags = self._without(first.flags, "replace", "refresh", "minimal-refresh", "lock", *_TARGETING)
        aimed = (f"-target={address}" for address in targets)
        run = self._replay(first)
        run.outer, run.inner = [outer], [*run.inner, last]
        arguments = self._arguments(plan, [_MANY_AT_ONCE, *flags, "-lock=false", *aimed])
        return self._runner.capture([*arguments, "-json"], run).output

    def _replay(self, first: FirstPlan, **options: bool) -> CorrectedRun:
        run = self._runner.corrected(**options)
        if recorder := first.run.recorder:
            run.inner, run.is_replay = [Replay(recorder)], True
        return run

    def _plan_again(self, plan: Plan, flags: list[str], run: CorrectedRun) -> Plan:
        file = self._runner.supervisor.folder / "second"
        planned = self._runner.capture([*self._arguments(plan, flags), f"-out={file}"], run)
        if planned.code:
            raise UserError(
                f"A second plan, which checks what the corrections changed, failed:\n{planned.errors}",
                "Nothing was applied. Run the command again.",
            )
        return self.read(file)

    def _arguments(self, plan: Plan, flags: list[str]) -> list[str]:
        """For a plan out of the user's sight. The first plan's variables answer any prompt."""
        variables = self._runner.supervisor.folder / "second.tfvars.json"
        variables.write_text(
            json.dumps({name: each for name, each in plan.variables.items() if each is not None})
        )
        kept = self._without(flags, "generate-config-out", "json", "json-into")
        return ["plan", f"-var-file={variables}", *kept, "-input=false", "-no-color"]

    def _without(self, flags: list[str], *names: str) -> list[str]:
        dropped = self._runner.invocation.only(*names)
        return [word for word in flags if word not in dropped]
