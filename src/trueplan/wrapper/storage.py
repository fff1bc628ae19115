"""The state that a wrapped command works on, and its plan file, through the engine's own state commands."""

import os
import shlex
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from trueplan.engine.arguments import Invocation
from trueplan.engine.backend import recorded_backend
from trueplan.engine.state import Instance, State
from trueplan.engine.state_commands import DEFAULT_WORKSPACE, LockedError, StateCommands
from trueplan.errors import UserError
from trueplan.hcl.modules import selected_workspace
from trueplan.model.values import Values
from trueplan.planfile import archive as planfile

_TIME_LIMIT = 600
_LOCK_SECONDS = 10
_ATTEMPTS = 3
# Where the engine leaves a state that the backend would not take.
_UNSAVED = "errored.tfstate"


class Storage:
    """The state and the plan file of one wrapped command."""

    def __init__(
        self,
        engine: str,
        invocation: Invocation,
        plan_file: Path,
        variables: Callable[[], tuple[list[str], Mapping[str, str]]],
    ) -> None:
        """`variables` gives the flags and the environment that OpenTofu may need to open a state."""
        self._engine = engine
        self._invocation = invocation
        self._plan_file = plan_file
        self._variables = variables
        self._unsaved = self._unsaved_at()
        self.workspace = selected_workspace(invocation.directory, os.environ)

    def planned_from(self) -> State:
        """The plan has the state refreshed and moved. An encrypted plan does not give it away."""
        stored = planfile.prior_state(self._plan_file)
        return self.current() if stored is None else State(stored)

    def current(self) -> State:
        commands, workspace = self._commands("state")
        return State(commands.pull(workspace))

    def add(self, lineage: str, choose: Callable[[State], list[Instance]]) -> list[Instance]:
        """Add instances to the latest state. The engine locks it, and never overwrites a newer one."""
        if self._unsaved_at() != self._unsaved:
            raise UserError(f"The engine could not save the state, and left it in {_UNSAVED}.", "Push that.")
        commands, workspace = self._commands("state-out", "state")
        for attempt in range(1, _ATTEMPTS + 1):
            state = State(commands.pull(workspace))
            if not state.lineage or lineage not in (state.lineage, ""):
                raise UserError("The stored state is not the one that was planned from.", "")
            chosen = choose(state)
            try:
                if chosen:
                    with _unchanged(self._backup):
                        commands.push(workspace, state.adding(chosen))
                break
            except UserError as error:
                if attempt == _ATTEMPTS or isinstance(error, LockedError):
                    raise
        return chosen

    def read_mark(self, name: str) -> list[str] | None:
        return planfile.read_mark(self._plan_file, name)

    def write_mark(self, name: str, addresses: list[str]) -> None:
        planfile.write_mark(self._plan_file, name, addresses)

    def _commands(self, *file_flags: str) -> tuple[StateCommands, str]:
        invocation = self._invocation
        flags, environment = self._variables()
        commands = StateCommands(
            self._engine,
            invocation.directory,
            _TIME_LIMIT,
            _LOCK_SECONDS,
            push_flags=tuple(invocation.only("lock", "lock-timeout", "ignore-remote-version")),
            # Other local users can read a command line.
            environment={**environment, "TF_CLI_ARGS": shlex.join(flags)},
        )
        named = next(filter(None, map(invocation.value, file_flags)), None)
        if named is None or self._local_backend is None:
            return commands, self.workspace
        # The state commands take no -state, so they run in an empty folder whose state is a link to the file.
        folder = Path(tempfile.mkdtemp(dir=self._plan_file.parent))
        (folder / "terraform.tfstate").symlink_to(invocation.directory / named)
        alone = replace(
            commands, leading=(f"-chdir={folder}",), environment={"TF_DATA_DIR": str(folder / "data")}
        )
        return alone, DEFAULT_WORKSPACE

    @cached_property
    def _local_backend(self) -> Values | None:
        """Its arguments. None for other backends, which ignore -state and -state-out."""
        backend, config = recorded_backend(self._invocation.directory)
        return config if backend == "local" else None

    @property
    def _backup(self) -> Path | None:
        """The file in which a push would replace the state from before the apply."""
        if (backend := self._local_backend) is None:
            return None
        state = backend.get("path") or "terraform.tfstate"
        if self.workspace != DEFAULT_WORKSPACE:
            state = (
                f"{backend.get('workspace_dir') or 'terraform.tfstate.d'}/{self.workspace}/terraform.tfstate"
            )
        return self._invocation.directory / f"{state}.backup"

    def _unsaved_at(self) -> int | None:
        try:
            return (self._invocation.directory / _UNSAVED).stat().st_mtime_ns
        except OSError:
            return None


@contextmanager
def _unchanged(file: Path | None) -> Iterator[None]:
    """Gives a file its content back afterwards, if it has any. `state push` takes no -backup."""
    content = None
    with suppress(OSError):
        content = file.read_bytes() if file else None
    try:
        yield
    finally:
        with suppress(OSError):
            if file and content is not None and file.read_bytes() != content:
                file.write_bytes(content)
