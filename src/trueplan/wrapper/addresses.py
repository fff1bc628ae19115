"""The addresses of the resources that the relay corrected."""

import json
from collections import defaultdict
from typing import TYPE_CHECKING

from trueplan.arm.ids import fold
from trueplan.model.change import Action, Change
from trueplan.model.plan import Plan

if TYPE_CHECKING:
    from trueplan.hooks.journal import Correction


class Addresses:
    """A plan's addresses by type and ID, which is all that the relay knows of a resource."""

    def __init__(self, plan: Plan | None) -> None:
        self._found: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._stored: dict[tuple[str, str], Change] = {}
        for change in plan.changes if plan else ():
            self._stored[change.type, change.id] = change
            # What was read as gone, or is about to be adopted, is in the plan as a create, without an ID.
            name = (change.after or {}).get("name") if change.action is Action.CREATE else change.id
            if isinstance(name, str) and not change.deposed:
                self._found[change.type, fold(name)].append(change.address)

    def of(self, correction: "Correction") -> str:
        """Empty if there is doubt."""
        for name in (correction.id, correction.id.rstrip("/").rpartition("/")[2]):
            if found := self._found.get((correction.type, fold(name))):
                return found[0] if len(found) == 1 else ""
        return ""

    def key_of(self, correction: "Correction") -> str:
        """The kept key of a map, in brackets. Only a plan shows whether the map is sensitive."""
        change = self._stored.get((correction.type, correction.id))
        if not correction.key or (change and change.is_sensitive((correction.map_name.partition(".")[0],))):
            return ""
        return f"[{json.dumps(correction.key, ensure_ascii=False)}]"
