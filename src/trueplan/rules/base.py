"""What every rule has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from trueplan.model.context import Context
from trueplan.model.finding import Finding
from trueplan.model.plan import Plan


class Rule(ABC):
    """A subclass's docstring is what `trueplan explain` prints; its first line is the summary."""

    name: ClassVar[str]

    @abstractmethod
    def review(self, plan: Plan, context: Context) -> Iterable[Finding]:
        """Judge a finished plan. The caller applies the user's severities and waivers."""
