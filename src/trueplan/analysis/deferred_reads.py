"""Which deferred data sources make a planned value unknown, and which changes defer them."""

from collections import defaultdict
from collections.abc import Iterable

from trueplan.hcl.addresses import parse_address
from trueplan.model.change import Change
from trueplan.model.context import Context
from trueplan.model.deferred import DeferredSource
from trueplan.model.plan import Plan
from trueplan.model.values import Path


class DeferredReads:
    """Answers from the plan alone. Where that omits a reference, all of a resource's dependencies count."""

    def __init__(self, plan: Plan, _context: Context) -> None:
        self._plan = plan
        self._deferred: dict[str, list[DeferredSource]] = defaultdict(list)
        self._pending: dict[str, list[Change]] = defaultdict(list)
        for source in plan.deferred:
            self._deferred[source.block].append(source)
        for change in plan.changes if plan.deferred else ():
            if change.is_pending:
                self._pending[change.block].append(change)

    def behind(self, change: Change, path: Path) -> list[DeferredSource]:
        """The deferred data sources from which an attribute may come."""
        found = [each for block in self._blocks(change, path) for each in self._deferred.get(block, ())]
        return [each for each in found if _shares_instances(change.address, each.address)] or found

    def pending_behind(self, change: Change, path: Path) -> list[Change]:
        """The changing resources from which an attribute may come."""
        return self.pending_in(self._blocks(change, path))

    def deferred_by(self, source: DeferredSource) -> list[Change]:
        """The changes for which a data source waits. Empty if only a local value leads to them."""
        return self.pending_in(source.depends_on)

    def pending_in(self, blocks: Iterable[str]) -> list[Change]:
        return [change for block in sorted(blocks) for change in self._pending.get(block, ())]

    def _blocks(self, change: Change, path: Path) -> list[str]:
        blocks, is_whole = self._plan.references_at(change.block, path)
        return sorted(blocks if is_whole else blocks | change.depends_on)


def _shares_instances(first: str, second: str) -> bool:
    """Whether two addresses lie in the same instance of each module call that they have in common."""
    calls = (parsed.module if (parsed := parse_address(each)) else () for each in (first, second))
    for (name, key), (other_name, other_key) in zip(*calls, strict=False):
        if name != other_name or key != other_key:
            return bool(name != other_name)
    return True
