"""Draws a lost family as a tree."""

from collections.abc import Iterator

from trueplan.model.finding import Finding, LostWith
from trueplan.report.plain import plain

ASCII_TREE = str.maketrans("├└│─", "|`|-")


def families(findings: list[Finding]) -> dict[str, list[Finding]]:
    """The findings about lost resources, by the address of the resource whose deletion takes them."""
    found: dict[str, list[Finding]] = {}
    for finding in findings:
        if isinstance(finding.detail, LostWith):
            found.setdefault(finding.detail.root, []).append(finding)
    return found


def tree(root: str, members: list[Finding]) -> Iterator[str]:
    parents = {each.address: each.detail.parent for each in members if isinstance(each.detail, LostWith)}
    children: dict[str, list[str]] = {}
    for address, parent in parents.items():
        children.setdefault(parent, []).append(address)
    # A parent that is planned or waived has no finding, but belongs in the picture.
    between = [parent for parent in children if parent != root and parent not in parents]
    children.setdefault(root, []).extend(between)

    pending = [(root, "", "")]
    while pending:
        address, branch, indent = pending.pop()
        yield branch + plain(address)
        for position, child in enumerate(reversed(children.pop(address, []))):
            fork, below = ("├── ", "│   ") if position else ("└── ", "    ")
            pending.append((child, indent + fork, indent + below))
