"""What the hooks around a wrapped command are given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from trueplan.engine.state import Instance, State


class Storage(Protocol):
    """The state that a command works on, and its plan file. Each method may raise UserError."""

    @property
    def workspace(self) -> str: ...

    def planned_from(self) -> State:
        """The state as the apply will find it."""

    def current(self) -> State: ...

    def add(self, lineage: str, choose: Callable[[State], list[Instance]]) -> list[Instance]:
        """Add instances to the latest state, under its lock."""

    def read_mark(self, name: str) -> list[str] | None: ...

    def write_mark(self, name: str, addresses: list[str]) -> None: ...


@dataclass(frozen=True)
class Command:
    """A running `plan`, `apply` or `destroy`."""

    storage: Storage
    # Where a rule may leave a file for a later command, best first.
    folders: Sequence[Path]
    # Shows the user a sentence, and HCL below it.
    tell: Callable[[str, str], None]
