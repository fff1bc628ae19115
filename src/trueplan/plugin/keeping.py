"""Puts stored values into a request, as the keeping rules ask."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from trueplan.family.fate import Deletions
from trueplan.model.change import Change
from trueplan.model.values import Path, Values, differs, dotted, get, is_map_key, is_unknown
from trueplan.plugin import codec, messages
from trueplan.plugin.journal import Correction, Journal
from trueplan.plugin.private import with_kept
from trueplan.plugin.stage import Stage
from trueplan.rules import RULES
from trueplan.rules.base import KeepingRule
from trueplan.rules.failure import blaming
from trueplan.rules.provenance import disowned
from trueplan.rules.scene import Edit, Scene, edited, occurrences, through
from trueplan.rules.server_filled import ServerFilled

_KEEPERS = [rule for rule in RULES if isinstance(rule, KeepingRule)]
# The maps that the provider's schema marks as sensitive. Their keys are sensitive too.
_SENSITIVE_MAP = re.compile(r"secret|secure|sensitive")


class Keeper:
    def __init__(self, stage: Stage, journal: Journal, deletions: Deletions) -> None:
        self._stage = stage
        self._journal = journal
        self._deletions = deletions

    def plan_again(
        self, send: Callable[[bytes], bytes], request: Any, response: Any, change: Change, record: Values
    ) -> Any:
        """The provider's plan with stored values kept, or its first plan if there is nothing to keep."""
        is_unchanged = response.state.msgpack == request.prior.msgpack
        self._update_record(change, record, is_unchanged=is_unchanged)
        if is_unchanged:
            return response
        before = change.before or {}
        # An apply must repeat its plan, whoever made that.
        saved = None if self._stage.planned is None else self._stage.planned.get((change.type, change.id), {})
        scene = Scene(self._stage.settings, self._deletions, record)
        again = messages.parse("ChangeRequest", messages.dump(request))
        kept = keep_in(again.config, change, scene, saved, partial(_is_needed, change, response))
        if not kept:
            return response
        attributes = {dotted(edit.path) for _, edit in kept}
        keep_in(again.target, change, scene, saved, lambda edit: dotted(edit.path) in attributes)
        corrected = messages.parse("PlanResponse", send(messages.dump(again)))
        planned = codec.decode(corrected.state) or {}
        # Nothing is kept of an object that is replaced, and an error must be about the user's own values.
        if messages.error_text(corrected) or forces_replacement(before, corrected) or planned == change.after:
            return response
        if corrected.legacy:
            corrected.private = with_kept(corrected.private, attributes)
        # The engine holds the plugin framework to the configured value or the stored one, not a mixture.
        elif any(get(planned, edit.path[:1]) != get(before, edit.path[:1]) for _, edit in kept):
            return response
        for rule, edit in kept:
            # The stock engine plans a resource again if it changes, and then comes to another result.
            attribute, key = _attribute_and_key(edit.path)
            what, needs_relay = f"kept {rule.kept} in {attribute}", planned != before
            entry = (attribute, key) if key else ("", "")
            self._journal.note(Correction(rule.name, change.type, change.id, what, needs_relay, *entry))
        return corrected

    def _update_record(self, change: Change, record: Values, *, is_unchanged: bool) -> None:
        if not self._stage.settings.corrects(ServerFilled.name):
            return
        with blaming(ServerFilled.name):
            rewritten = disowned(change, record)
        if rewritten != record:
            self._journal.rewritten[change.type, change.id] = rewritten
        # Nobody would otherwise apply such a plan, and the record would go on to hide a removal.
        if is_unchanged and rewritten.get("filled") != record.get("filled"):
            what = "stops keeping a value once this plan is applied, even if it has no changes"
            self._journal.note(Correction(ServerFilled.name, change.type, change.id, what))


def _attribute_and_key(path: Path) -> tuple[str, str]:
    if not is_map_key(path):
        return dotted(path), ""
    attribute = dotted(path[:-1])
    return attribute, "" if _SENSITIVE_MAP.search(attribute) else str(path[-1])


def _is_needed(change: Change, first: Any, edit: Edit) -> bool:
    """Whether an edit is possible, and the provider's first plan would lose its value."""
    is_unset = get(change.config, edit.path) in (None, [])
    # The engine lets only the provider's older SDK plan a value that is not configured.
    if is_unset and not first.legacy:
        return False
    if messages.error_text(first):
        return True
    if not is_unset:
        return differs(get(change.before, edit.path[:1]), get(change.after, edit.path[:1]))
    # Setting what the provider computes could override another attribute, such as its newer twin.
    if any(map(is_unknown, through(change.after, edit.path))):
        return False
    return occurrences(change.after, edit.path, edit.value) < occurrences(
        change.before, edit.path, edit.value
    )


def forces_replacement(before: Values, response: Any) -> bool:
    """The engine replaces a resource only if a listed attribute really changes."""
    planned = codec.decode(response.state) if response.requires_replace else None
    paths = map(codec.decode_path, response.requires_replace)
    return any(get(before, path) != get(planned, path) for path in paths)


def keep_in(
    value: Any,
    change: Change,
    scene: Scene,
    saved: Values | None,
    allowed: Callable[[Edit], bool],
) -> list[tuple[KeepingRule, Edit]]:
    """Edit a Value message in place, one rule after another. Returns what was kept.

    If an earlier plan is `saved`, only the edits that it was made with are repeated.
    """
    values: Values = codec.decode(value) or {}
    scene = replace(scene, saved=saved)
    kept = []
    for rule in _KEEPERS:
        if scene.settings.corrects(rule.name):
            with blaming(rule.name):
                edits = list(filter(allowed, rule.edits(change, values, scene)))
                if edits and saved is not None:
                    edits = _made_in(saved, edits, rule.edits(change, saved, scene))
                values = edited(values, edits)
            kept += [(rule, edit) for edit in edits]
    if kept:
        codec.encode(value, values)
    return kept


def _made_in(saved: Values, edits: list[Edit], outstanding: list[Edit]) -> list[Edit]:
    not_made = [(dotted(each.path), each.value) for each in outstanding]
    return [
        edit
        for edit in edits
        if (occurrences(saved, edit.path, edit.value) or _is_in_unknown_map(saved, edit.path))
        and (dotted(edit.path), edit.value) not in not_made
    ]


def _is_in_unknown_map(saved: Values, path: Path) -> bool:
    """Tags that were not known at the plan may turn out to be anything, so they can include kept ones."""
    return is_map_key(path) and any(map(is_unknown, through(saved, path[:-1])))
