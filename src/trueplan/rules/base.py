"""What every rule has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from trueplan.model.change import Change
from trueplan.model.context import Context
from trueplan.model.finding import Finding
from trueplan.model.plan import Plan
from trueplan.model.values import Values
from trueplan.rules.scene import Edit, Scene


class Rule(ABC):
    """A subclass's docstring is what `trueplan explain` prints; its first line is the summary."""

    name: ClassVar[str]

    @abstractmethod
    def review(self, plan: Plan, context: Context) -> Iterable[Finding]:
        """Judge a finished plan. The caller applies the user's severities and waivers."""


class KeepingRule(Rule):
    """Corrects a plan by putting stored values into what the provider is asked to plan."""

    # Completes "kept ..." in the summary of a run.
    kept: ClassVar[str]

    @abstractmethod
    def edits(self, change: Change, values: Values, scene: Scene) -> list[Edit]:
        """The stored values to keep. `values` is the configuration, or the engine's proposed state."""


def is_own_choice(change: Change) -> bool:
    """Whether a replacement was asked for, whatever the attributes say."""
    return change.reason in ("replace_because_tainted", "replace_by_request", "replace_by_triggers")
