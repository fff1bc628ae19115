"""Puts stored values into a request, as the keeping rules ask."""

from collections.abc import Callable
from typing import Any

from trueplan.family.fate import Deletions
from trueplan.model.change import Change
from trueplan.model.values import Values, differs, dotted, get
from trueplan.plugin import codec, messages
from trueplan.plugin.journal import Correction, Journal
from trueplan.plugin.stage import Stage
from trueplan.rules import RULES
from trueplan.rules.base import KeepingRule
from trueplan.rules.failure import blaming
from trueplan.rules.provenance import disowned
from trueplan.rules.scene import Edit, Scene, edited, occurrences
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
                if (rewritten := disowned(change, record)) != record:
                    self._journal.rewritten[key] = rewritten
        if response.state.msgpack == request.prior.msgpack:
            return response
        failed = bool(messages.error_text(response))
        # An apply must repeat its plan, whoever made that.
        saved = None if self._stage.planned is None else self._stage.planned.get(key, {})

        def allowed(edit: Edit) -> bool:
            # The engine lets only the provider's older SDK plan a value that is not configured.
            if not response.legacy and get(change.config, edit.path) is None:
                return False
            return failed or differs(get(before, edit.path[:1]), get(change.after, edit.path[:1]))

        scene = Scene(self._stage.settings, self._deletions, record)
        again = messages.parse("ChangeRequest", messages.dump(request))
        if not (kept := keep_in(again.config, change, scene, saved, allowed)):
            return response
        attributes = {edit.path[0] for _, edit in kept}
        keep_in(again.target, change, scene, saved, lambda edit: edit.path[0] in attributes and allowed(edit))
        corrected = messages.parse("PlanResponse", send(messages.dump(again)))
        # Nothing is kept of an object that is replaced, and an error must be about the user's own values.
        if messages.error_text(corrected) or forces_replacement(before, corrected):
            return response
        planned = codec.decode(corrected.state) or {}
        # The engine holds the plugin framework to the configured value or the stored one, not a mixture.
        if not corrected.legacy and any(get(planned, (name,)) != get(before, (name,)) for name in attributes):
            return response
        if planned == change.after:
            return response
        for rule, edit in kept:
            if occurrences(planned, edit.path, edit.value):
                what = f"kept {rule.kept} in {edit.path[0]}"
                # The stock engine plans a resource again if it changes, and then comes to another result.
                self._journal.note(Correction(rule.name, *key, what, needs_relay=planned != before))
        return corrected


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
    allowed: Callable[[Edit], bool] = lambda _: True,
) -> list[tuple[KeepingRule, Edit]]:
    """Edit a Value message in place, one rule after another. Returns what was kept.

    If an earlier plan is `saved`, only the edits that it was made with are repeated.
    """
    values: Values = codec.decode(value) or {}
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
        if occurrences(saved, edit.path, edit.value) and (dotted(edit.path), edit.value) not in not_made
    ]
