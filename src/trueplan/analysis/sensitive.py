"""The sensitive strings of a plan, and texts without them."""

import json
import re
from urllib.parse import quote

from trueplan.arm.ids import fold
from trueplan.model.context import Context
from trueplan.model.plan import Plan
from trueplan.model.values import leaves

_NAMES = (("name",), ("resource_group_name",))


class Secrets:
    """The sensitive strings of all changes: no mask marks a parent's sensitive name in its children's IDs."""

    def __init__(self, plan: Plan, context: Context) -> None:
        hidden, shown = set(), set()
        for change in plan.changes:
            is_masked = any(leaf is True for mask in change.sensitive for _, leaf in leaves(mask))
            rehearsed = context.rehearsal.of(change).planned if context.rehearsal else None
            for values in filter(None, (change.before, change.after, rehearsed)):
                named = ((path, values.get(path[0])) for path in _NAMES)
                for path, leaf in leaves(values) if is_masked else named:
                    if not isinstance(leaf, str) or not leaf:
                        continue
                    if is_masked and change.is_sensitive(path):
                        hidden.add(fold(leaf))
                    elif path in _NAMES:
                        shown.add(fold(leaf))
        # A sensitive setting may happen to equal a name that the plan prints anyway.
        self._spellings = {spelling for each in hidden - shown for spelling in _spellings(each)}

    def redacted(self, text: str) -> str:
        folded = fold(text)
        found = sorted((each for each in self._spellings if each in folded), key=len, reverse=True)
        if not found:
            return text
        # A name that is built from a sensitive value is sensitive as a whole, so only whole words count.
        pattern = rf"(?<![\w-])(?:{'|'.join(map(re.escape, found))})(?![\w-])"
        return re.sub(pattern, "(sensitive)", text, flags=re.IGNORECASE)


def _spellings(text: str) -> set[str]:
    return {text, json.dumps(text, ensure_ascii=False)[1:-1], fold(quote(text, errors="replace"))}
