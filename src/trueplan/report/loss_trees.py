"""Draws the resources that one delete takes as a tree."""

from collections.abc import Iterator
from itertools import islice

from trueplan.model.finding import Finding, LostWith
from trueplan.report.folding import grouped
from trueplan.report.plain import plain

ASCII_TREE = str.maketrans("├└│─", "|`|-")

_MOST_LINES = 30
_MOST_TREES = 3


class LossTrees:
    """The lost resources of one plan, by the resource whose deletion takes them. Each is drawn once."""

    def __init__(self, findings: list[Finding]) -> None:
        self._undrawn: dict[str, dict[str, str]] = {}
        for finding in findings:
            if isinstance(finding.detail, LostWith):
                self._undrawn.setdefault(finding.detail.root, {})[finding.address] = finding.detail.parent

    def draw(self, findings: list[Finding]) -> list[str]:
        """The first few trees of these findings, as far as they were not drawn before."""
        roots = dict.fromkeys(each.detail.root for each in findings if isinstance(each.detail, LostWith))
        trees = [(root, parents) for root in roots if (parents := self._undrawn.pop(root, None))]
        lines = []
        for root, parents in trees[:_MOST_TREES]:
            tree = _tree(root, parents)
            lines += [*islice(tree, _MOST_LINES), *("..." for _ in islice(tree, 1))]
        if len(trees) > _MOST_TREES:
            lines.append(f"... and {len(trees) - _MOST_TREES} more like these")
        return lines


def _tree(root: str, parents: dict[str, str]) -> Iterator[str]:
    children: dict[str, list[str]] = {}
    for address, parent in parents.items():
        children.setdefault(parent, []).append(address)
    # A parent that is planned or waived has no finding, but belongs in the picture.
    between = [parent for parent in children if parent != root and parent not in parents]
    children.setdefault(root, []).extend(between)

    pending = [(root, [root], "", "")]
    while pending:
        name, addresses, branch, indent = pending.pop()
        yield branch + plain(name)
        inside = [child for address in addresses for child in children.pop(address, [])]
        for position, group in enumerate(reversed(list(grouped(inside)))):
            fork, below = ("├── ", "│   ") if position else ("└── ", "    ")
            pending.append((*group, indent + fork, indent + below))
