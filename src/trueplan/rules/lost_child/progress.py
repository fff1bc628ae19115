"""How far an apply has come with the children whose delete it skips."""

import threading
from collections.abc import Iterable

from trueplan.analysis.containment import ancestor_keys, keys
from trueplan.arm.ids import fold
from trueplan.model.change import Action, Change


class Progress:
    """The relay reports each step here. Afterwards it tells which children the state has lost."""

    def __init__(self, skipped: Iterable[Change], returning: Iterable[Change]) -> None:
        """`returning` is every child that is replaced along with a parent, whether skipped or not."""
        self.skipped = {(each.type, each.id): each for each in skipped}
        self._returning = {_last_name(each) for each in returning}
        self._lock = threading.Lock()
        # Skipped, and not created again so far: the engine has taken these out of the state.
        self._dropped: dict[tuple[str, str], Change] = {}
        self._deleted: set[str] = set()
        self._created: set[str] = set()
        self._found: set[Change] = set()

    def skips(self, delete: Change) -> bool:
        child = self.skipped.get((delete.type, delete.id))
        if child:
            with self._lock:
                self._dropped[child.type, fold(child.id)] = child
        return child is not None

    def note_deleted(self, change: Change) -> None:
        with self._lock:
            self._deleted.update(keys(change))

    def note_created(self, created: Change) -> None:
        with self._lock:
            self._created.update(keys(created))
            self._dropped.pop((created.type, fold(created.id)), None)

    def may_take_over(self, resource_type: str, resource_id: str) -> bool:
        """Only a child that was ours until this apply, or its like in a parent that this apply has made."""
        existing = Change(resource_type, Action.NO_OP, {"id": resource_id}, None)
        with self._lock:
            return (resource_type, fold(resource_id)) in self._dropped or (
                _last_name(existing) in self._returning
                and not self._created.isdisjoint(ancestor_keys(existing))
            )

    def predecessor(self, resource_type: str, resource_id: str) -> Change | None:
        return self._dropped.get((resource_type, fold(resource_id)))

    def in_doubt(self) -> list[Change]:
        """Dropped children whose parent was deleted and is there again. Azure may have made them anew."""
        return [each for each in self._orphans() if not self._created.isdisjoint(ancestor_keys(each))]

    def note_found(self, child: Change) -> None:
        self._found.add(child)

    def to_put_back(self) -> list[Change]:
        """Dropped children that are not known to be gone."""
        gone = self._orphans() - self._found
        return [each for each in self._dropped.values() if each not in gone]

    def _orphans(self) -> set[Change]:
        """A blob names only its account, which may itself have gone with a group."""
        deleted, orphans = set(self._deleted), set[Change]()
        while (
            more := {each for each in self._dropped.values() if not deleted.isdisjoint(ancestor_keys(each))}
            - orphans
        ):
            orphans |= more
            deleted.update(key for each in more for key in keys(each))
        return orphans


def _last_name(change: Change) -> tuple[str, str]:
    return change.type, fold(change.id).rpartition("/")[2]
