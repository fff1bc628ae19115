"""The deletes of a finished plan that are going to be refused."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass

from trueplan.azure.ids import parse
from trueplan.azure.spelling import meaning
from trueplan.catalog.family import refusals_by_user
from trueplan.family.containment import homes_of_id
from trueplan.family.fate import Deletion, Deletions, Fate, Outcome
from trueplan.family.planned import stays
from trueplan.model.change import Action, Change
from trueplan.model.values import has_unknown, leaves, select


@dataclass(frozen=True)
class Hold:
    parent: Deletion
    fate: Fate
    holders: list[Change]  # Empty if the provider protects the parent itself.
    # Whether trueplan's replacements would delete something ahead of the refusal.
    harmful: bool


def holds_in(
    uncorrected: Mapping[Change, Change], deletions: Deletions, emptied: Container[Change]
) -> list[Hold]:
    """`uncorrected` gives each possible holder's plan without our corrections, which do not free a parent.

    `emptied` is the parents from which our corrections delete something.
    """
    held: dict[tuple[Deletion, Fate], dict[Change, None]] = defaultdict(dict)
    for deletion in deletions:
        if fate := deletion.protection():
            held[deletion, fate] = {}
    for change, own in uncorrected.items():
        if stays(own) or own.action is Action.FORGET:
            for parent, fate in (*deletions.around(change), *_used_by(own, deletions)):
                if fate.outcome is Outcome.BLOCKS:
                    held[parent, fate][change] = None
    return [
        Hold(parent, fate, list(holders), parent.change in emptied or any(each.deletes for each in holders))
        for (parent, fate), holders in held.items()
    ]


def _used_by(change: Change, deletions: Deletions) -> Iterator[tuple[Deletion, Fate]]:
    for attribute, refusal in refusals_by_user(change.type):
        planned = select(change.before if change.after is None else change.after, attribute)
        kept = {meaning(value) for _, value in leaves(planned)}
        for _, value in leaves(select(change.before, attribute)):
            target = parse(value)
            found = map(deletions.at, homes_of_id(target, inclusive=True)) if target else ()
            parents = [each for each in found if each and each.change.type in refusal.parents]
            if not parents:
                continue
            # The outermost is the one that the user asked for.
            parent = parents[-1]
            if meaning(value) in kept or (has_unknown(planned) and _waits_for(change, parent.change)):
                yield parent, Fate(Outcome.BLOCKS, refusal.certain, refusal.why)


def _waits_for(user: Change, parent: Change) -> bool:
    """An update to a replacement's ID comes after the replacement, and so after the delete."""
    return parent.action is Action.REPLACE and not parent.create_first and parent.block in user.depends_on
