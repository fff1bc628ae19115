"""The resources in the state that keep a planned delete from succeeding."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from trueplan.azure.ids import parse
from trueplan.azure.spelling import meaning
from trueplan.catalog.family import refusals_by_user
from trueplan.family.containment import homes_of_id
from trueplan.family.fate import Deletion, Deletions, Outcome
from trueplan.family.planned import stays
from trueplan.model.change import Action, Change
from trueplan.model.values import has_unknown, leaves, select


@dataclass(frozen=True)
class Hold:
    parent: Deletion  # The outermost delete that is refused, which is the one that the user asked for.
    holder: Change
    why: str
    certain: bool
    # The delete of what the holder points at, if the holder is updated to point elsewhere.
    leaves: Deletion | None = None
    # Whether that update waits for a value, such as a replacement's ID.
    follows: bool = False


def sent_deletions(deletions: Deletions, uncorrected: Mapping[Change, Change]) -> Deletions:
    """The deletes that reach Azure: those that the plan has without our corrections too."""
    sent = Deletions()
    for deletion in deletions:
        if uncorrected[deletion.change].deletes:
            sent.add(deletion)
    return sent


def holds_in(uncorrected: Mapping[Change, Change], sent: Deletions) -> Iterator[Hold]:
    """`uncorrected` gives each resource's plan without our corrections, which free no parent."""
    for change, own in uncorrected.items() if sent else ():
        if not (stays(own) or own.action is Action.FORGET):
            continue
        parent = next(iter(sent.enclosing(change)), None)
        fate = parent.fate_of(change) if parent else None
        if parent and fate and fate.outcome is Outcome.BLOCKS:
            yield Hold(parent, change, fate.why, fate.certain)
        # What goes with a parent of its own lets go of everything else.
        if not fate or fate.outcome is not Outcome.LOST:
            yield from _as_user(change, own, sent)


def _as_user(change: Change, own: Change, sent: Deletions) -> Iterator[Hold]:
    for attribute, refusal in refusals_by_user(change.type):
        planned = select(own.before if own.after is None else own.after, attribute)
        kept = {meaning(value) for _, value in leaves(planned)}
        for _, value in leaves(select(own.before, attribute)):
            target = parse(value)
            found = map(sent.at, homes_of_id(target, inclusive=True)) if target else ()
            parents = [each for each in found if each and each.change.type in refusal.parents]
            if parents and meaning(value) in kept:
                yield Hold(parents[-1], change, refusal.why, refusal.certain)
            # The engine deletes a resource before it updates what depends on it, unless told otherwise.
            elif first := [each for each in parents if each.change.deleted_last is not True]:
                ordered = first[0].change.deleted_last is False and first[0].change.block in own.depends_on
                certain = refusal.certain and ordered
                yield Hold(first[-1], change, refusal.why, certain, first[0], has_unknown(planned))
