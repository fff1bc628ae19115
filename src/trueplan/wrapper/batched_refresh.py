"""Sets up batched refresh for the plan of a wrapped command."""

from functools import partial
from typing import TYPE_CHECKING

from trueplan.engine.arguments import VARIABLE_FLAGS
from trueplan.refresh.interceptor import BatchedRefresh
from trueplan.refresh.options import RefreshOptions, Summary
from trueplan.wrapper.runner import Runner

if TYPE_CHECKING:
    from trueplan.engine.state import State

_PARALLELISM = 10  # The engine's default.
_TARGETING = ("target", "target-file", "exclude", "exclude-file", "minimal-refresh")


def batched_refresh(runner: Runner, summary: Summary) -> BatchedRefresh:
    invocation = runner.invocation
    given = invocation.value("parallelism") or ""
    parallelism = min(int(given), _PARALLELISM) if given.isdecimal() else _PARALLELISM
    options = RefreshOptions(partial(_state, runner), runner.version, parallelism, invocation.has(*_TARGETING))
    return BatchedRefresh(options, summary)


def _state(runner: Runner) -> "State":
    from trueplan.wrapper.storage import Storage

    # `InputVariables.for_show` may run the engine through the runner, which is busy with the plan.
    flags = runner.invocation.only(*VARIABLE_FLAGS) if runner.engine.is_tofu else []
    variables = flags, runner.extra_environment
    return Storage(runner.engine.path, runner.invocation, runner.supervisor.folder / "plan", lambda: variables).current()
