"""Puts stored values into a request, as the keeping rules ask."""

from collections.abc import Callable
from typing import Any

from trueplan.family.fate import Deletions
from trueplan.model.change import Change
from trueplan.model.values import Path, Values, differs, get, is_unknown
from trueplan.plugin import codec, messages
from trueplan.plugin.journal import Correction, Journal
from trueplan.plugin.stage import Stage
from trueplan.rules import RULES
from trueplan.rules.base import KeepingRule
from trueplan.rules.failure import blaming
from trueplan.rules.scene import Edit, Scene, edited
from trueplan.rules.server_filled import ServerFilled

_KEEPERS = [rule for rule in RULES if isinstance(rule, KeepingRule)]


class Keeper:
    def __init__(self, stage: Stage, journal: Journal, deletions: Deletions) -> None:
        self._stage = stage
        self._journal = journal
        self._deletions = deletions

    def plan_again(
        self, send: Callable[[bytes], bytes], request: Any, response: Any, change: Change, record: Values
    ) -> Any:
        """The provider's plan with stored values kept, or its first plan if there is nothing to keep."""
        key, before = (change.type, change.id), change.before or {}
        if self._stage.settings.corrects(ServerFilled.name):
            with blaming(ServerFilled.name):
                if (rewritten := ServerFilled().disowned(change, record)) is not None:
                    self._journal.rewritten[key] = rewritten
        if response.state.msgpack == request.prior.msgpack:
            return response
        failed = bool(messages.error_text(response))

        def allowed(edit: Edit) -> bool:
            # The plugin framework refuses a planned value for an attribute that is not configured.
            if not response.legacy and not failed and get(change.config, edit.path) is None:
                return False
            if self._stage.planned is not None and not agrees(self._stage.planned.get(key), edit):
                return False
            return failed or differs(get(before, edit.path[:1]), get(change.after, edit.path[:1]))

        scene = Scene(self._stage.settings, self._deletions, record)
        kept = keep_in(request.config, change, scene, allowed)
        if not kept:
            return response
        attributes = {edit.path[0] for _, edit in kept}
        keep_in(request.target, change, scene, lambda edit: edit.path[0] in attributes and allowed(edit))
        corrected = messages.parse("PlanResponse", send(messages.dump(request)))
        # Nothing is kept of an object that is replaced, and an error must be about the user's own values.
        if messages.error_text(corrected) or forces_replacement(before, corrected):
            return response
        updated = differs(before, codec.decode(corrected.state))
        for rule, edit in kept:
            what = f"kept {rule.kept} in {edit.path[0]}"
            self._journal.note(Correction(rule.name, change.type, change.id, what, needs_relay=updated))
        return corrected


def forces_replacement(before: Values, response: Any) -> bool:
    """The engine replaces a resource only if a listed attribute really changes."""
    planned = codec.decode(response.state) if response.requires_replace else None
    paths = map(codec.decode_path, response.requires_replace)
    return any(get(before, path) != get(planned, path) for path in paths)


def keep_in(
    value: Any, change: Change, scene: Scene, allowed: Callable[[Edit], bool]
) -> list[tuple[KeepingRule, Edit]]:
    """Edit a Value message in place, one rule after another. Returns what was kept."""
    values: Values = codec.decode(value) or {}
    kept = []
    for rule in _KEEPERS:
        if scene.settings.corrects(rule.name):
            with blaming(rule.name):
                edits = [edit for edit in rule.edits(change, values, scene) if allowed(edit)]
                values = edited(values, edits)
            kept += [(rule, edit) for edit in edits]
    if kept:
        codec.encode(value, values)
    return kept


def agrees(planned: Values | None, edit: Edit) -> bool:
    """Whether a plan was made with an edit."""
    return any(not is_unknown(each) and not differs(each, edit.value) for each in _at(planned, edit.path))


def _at(value: Any, path: Path) -> list[Any]:
    """The values at a path, through every element of a list, because sets have no order."""
    if not path:
        return [value]
    if isinstance(value, list):
        return [found for item in value for found in _at(item, path[1:])]
    return _at(value[path[0]], path[1:]) if isinstance(value, dict) and path[0] in value else []
