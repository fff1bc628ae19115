"""The rules' part in one run of the engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from trueplan.hooks.options import RelayOptions
from trueplan.rules import load_rules

if TYPE_CHECKING:
    from trueplan.hooks.journal import PlanJournal
    from trueplan.protocol.interceptor import Interceptor


@dataclass
class CorrectedRun:
    """The journal and the relay's chain for one run. The rules load on first use, while the engine starts."""

    options: RelayOptions
    # Further links: between the engine and the rules, and between the rules and the provider.
    outer: "Sequence[Interceptor]" = ()
    inner: "Sequence[Interceptor]" = ()

    @cached_property
    def journal(self) -> "PlanJournal":
        from trueplan.hooks.journal import PlanJournal

        return PlanJournal()

    def interceptors(self) -> "list[Interceptor]":
        from trueplan.relay.corrections import corrections

        return [*self.outer, *corrections(load_rules(), self.options, self.journal), *self.inner]
