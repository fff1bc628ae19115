"""Which blocks a resource depends on, at any distance."""

from collections.abc import Iterable

from trueplan.model.change import block_of
from trueplan.planfile.configuration import Declarations
from trueplan.planfile.document import ResourceChange, StoredResource


class Dependencies:
    """The prior state has the engine's own edges. The configuration stands in for what it does not hold."""

    def __init__(
        self, stored: Iterable[StoredResource], planned: Iterable[ResourceChange], declarations: Declarations
    ) -> None:
        self._declarations = declarations
        self._stored: dict[str, set[str]] = {}
        self._managed: set[str] = set()
        self._edges: dict[str, frozenset[str]] = {}
        self._closures: dict[frozenset[str], frozenset[str]] = {}
        self._new: dict[str, frozenset[str]] = {}
        for resource in stored:
            block = block_of(resource.address)
            self._stored.setdefault(block, set()).update(map(block_of, resource.depends_on or ()))
            if resource.is_managed:
                self._managed.add(block)
        for change in planned:
            # A resource that is not planned again still names a moved one by its old address.
            if change.previous_address and (old := block_of(change.previous_address)) not in self._managed:
                self._stored.setdefault(old, set()).add(block_of(change.address))

    def of_stored(self, resource: StoredResource) -> frozenset[str]:
        return self._closure(frozenset(map(block_of, resource.depends_on or ())))

    def of_new(self, block: str) -> frozenset[str]:
        if block not in self._new:
            self._new[block] = self._closure(self._all_edges(block))
        return self._new[block]

    def _all_edges(self, block: str) -> frozenset[str]:
        if block not in self._edges:
            self._edges[block] = self._declarations.references(block).union(self._stored.get(block, ()))
        return self._edges[block]

    def _closure(self, direct: frozenset[str]) -> frozenset[str]:
        if direct not in self._closures:
            found, pending = set(direct), list(direct)
            while pending:
                block = pending.pop()
                edges = self._stored[block] if block in self._managed else self._all_edges(block)
                further = edges - found
                found |= further
                pending += further
            self._closures[direct] = direct if len(found) == len(direct) else frozenset(found)
        return self._closures[direct]
