"""Gives each stage of a command the variables that one run of the engine would have had."""

from functools import cached_property

from trueplan.engine.arguments import VARIABLE_FLAGS, is_false
from trueplan.engine.dialogue import Dialogue
from trueplan.engine.variables import from_environment, from_flags, given_variables, repeated_variables
from trueplan.model.provider import Version
from trueplan.wrapper.runner import Runner

# From these versions on, the engine accepts variables beside a saved plan.
_TOFU_ACCEPTS, _TERRAFORM_ACCEPTS = (1, 8, 0), (1, 10, 0)


class InputVariables:
    """The input variables of one wrapped command."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._invocation = runner.invocation
        self._tofu = runner.engine.is_tofu
        self._flags = runner.invocation.only(*VARIABLE_FLAGS)
        self._variables = repeated_variables(self._invocation.directory, runner.environment, tofu=self._tofu)

    def ask(self) -> None:
        """Prompt once, in the engine's place, where a later stage would lack the answer."""
        runner, invocation = self._runner, self._invocation
        if not self._variables or not invocation.takes_input or is_false(runner.environment.get("TF_INPUT")):
            return
        given = given_variables(invocation, runner.environment)
        missing = [each for each in self._variables if each.required and each.name not in given]
        if invocation.saved_plan:
            missing = [each for each in missing if each.early]
        if not any(each.ephemeral or each.early for each in missing):
            return
        for each in missing:
            query = f"var.{each.name} (ephemeral)" if each.ephemeral else f"var.{each.name}"
            secret = each.sensitive or (each.ephemeral and self._tofu)
            try:
                answer = Dialogue(runner.engine, invocation).ask(query, each.description, secret=secret)
            except EOFError:
                # The engine says which variables have no value.
                runner.extra_environment["TF_INPUT"] = "0"
            else:
                runner.extra_environment[f"TF_VAR_{each.name}"] = answer

    @cached_property
    def for_show(self) -> list[str]:
        """OpenTofu may need variables to open a saved plan."""
        return self._flags if self._tofu and self._flags and self._is_at_least(_TOFU_ACCEPTS) else []

    def for_apply(self) -> list[str]:
        if self._tofu or not self._flags:
            return self.for_show
        if self._variables:
            return self._flags
        # Without the flag that overrode it, the engine would warn that such a value differs from the plan's.
        exported = from_environment(self._runner.environment)
        overridden = exported and exported & from_flags(self._invocation)
        return self._flags if overridden and self._is_at_least(_TERRAFORM_ACCEPTS) else []

    def _is_at_least(self, wanted: Version) -> bool:
        version = self._runner.engine_version()
        return version is None or version >= wanted
