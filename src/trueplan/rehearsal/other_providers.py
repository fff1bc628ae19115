"""Keeps the twin's invented values from providers that could act on them in a hidden plan."""

from trueplan.model.change import Change
from trueplan.model.plan import Plan

# Planning their resources, and reading their data sources, reaches nothing but this machine and the twin.
_HARMLESS = (
    *("azurerm_", "time_", "random_", "null_", "terraform_data", "tls_", "local_"),
    *("cloudinit_", "template_", "archive_"),
)
# Data sources that run a program, or send any request.
_ACTING = ("external", "http", "shell_script")


class OtherProviders:
    """The blocks of a plan that a hidden plan must not reach."""

    def __init__(self, plan: Plan) -> None:
        waiting = [(each.type, each.block) for each in plan.changes if each.is_pending]
        waiting += [(each.type, each.block) for each in plan.deferred]
        self._blocks = {block for kind, block in waiting if not kind.startswith(_HARMLESS)}
        self._acting = {block for kind, block in waiting if kind in _ACTING}
        self._refers = plan.refers

    def come_before(self, change: Change) -> bool:
        """A plan does not show where a local value leads. For a data source that acts, the doubt counts."""
        for block in self._blocks:
            refers = block in change.depends_on or self._refers(change.block, block)
            if refers or (refers is None and block in self._acting):
                return True
        return False
