"""The rule `server-filled`."""

import json
from collections.abc import Iterable

from trueplan.family.planned import deletions_in
from trueplan.model.change import Action, Change
from trueplan.model.context import Context
from trueplan.model.finding import Filled, Finding, Severity
from trueplan.model.plan import Plan
from trueplan.model.values import Values
from trueplan.rules.base import KeepingRule, is_own_choice
from trueplan.rules.forcing import forces, spared
from trueplan.rules.provenance import fills, is_explained, is_listed
from trueplan.rules.respelling import respellings
from trueplan.rules.scene import Edit, Scene
from trueplan.rules.unset import Unset, unset_values


class ServerFilled(KeepingRule):
    """Keeps a value that Azure filled in and the configuration leaves unset.

    The provider reads such a value back, finds nothing in the configuration, and plans to remove it at every
    apply, which can replace the resource. But a value that the user has removed looks just the same.

    So trueplan keeps a value only with evidence: it saw Azure return it at a create that did not set it, the
    catalog knows that Azure fills it, or `keep` in .trueplan.toml lists it. A learned value is kept only
    while it is still that value. Booleans, overridden defaults, and whatever may grant access or carry
    traffic are never learned. Without evidence the plan stays as it is, with a warning if the value forces
    a replacement.
    """

    name = "server-filled"
    kept = "a value that Azure or a policy set"

    def edits(self, change: Change, values: Values, scene: Scene) -> list[Edit]:
        return fills(change, values, scene)

    def review(self, plan: Plan, context: Context) -> Iterable[Finding]:
        deletions = deletions_in(plan, context)
        for change in plan.changes:
            if change.action not in (Action.UPDATE, Action.REPLACE) or not change.is_azurerm:
                continue
            record = context.witness.record_for(change) if context.witness else {}
            scene = Scene(context.settings, deletions, record)
            places = unset_values(change.after or {}, change.before or {})
            if change.action is Action.REPLACE and not is_own_choice(change):
                forcing = [each for each in places if forces(change, each.path)]
                yield from self._replacement(change, forcing, scene, context) if forcing else ()
            elif change.action is Action.UPDATE and not context.has_corrected(self.name):
                explained = (each for each in places if is_explained(change, each, scene))
                yield from (self._removal(change, each, Severity.WARNING, "is updated") for each in explained)

    def _replacement(
        self, change: Change, places: list[Unset], scene: Scene, context: Context
    ) -> Iterable[Finding]:
        spelled = respellings(change, change.after or {}, scene.deletions)
        verdict = spared(change, [*spelled, *(Edit(each.path, each.value) for each in places)])
        if verdict is False:
            return
        effect = "is replaced" if verdict else "may be replaced only"
        unexplained = [each for each in places if not is_explained(change, each, scene)]
        for place in unexplained:
            yield Finding(
                self.name,
                Severity.WARNING,
                change.address,
                f"It {effect} because {_named(change, place)} has a value in Azure and none in the "
                "configuration. Azure or a policy may have set it.",
                "If you did not remove it on purpose, set it in the configuration, list it under [[keep]] in "
                ".trueplan.toml, or add it to ignore_changes.",
                _detail(change, place, certain=False),
            )
        if unexplained or context.has_corrected(self.name):
            return
        # A saved plan may be ours, made with a record that the configuration once set the value.
        lacks_record = context.wrapped and context.witness is None
        is_certain = not lacks_record or all(is_listed(change, each, scene.settings) for each in places)
        is_error = verdict and is_certain
        for place in places:
            yield self._removal(change, place, Severity.ERROR if is_error else Severity.WARNING, effect)

    def _removal(self, change: Change, place: Unset, severity: Severity, effect: str) -> Finding:
        return Finding(
            self.name,
            severity,
            change.address,
            f"It {effect} to remove {_named(change, place)}, which Azure or a policy set and the "
            "configuration leaves unset.",
            "Plan with trueplan, set the value in the configuration, or add it to ignore_changes.",
            _detail(change, place, certain=True),
        )


def _is_secret(change: Change, place: Unset) -> bool:
    """The keys of a sensitive map are sensitive too."""
    return place.key is not None and change.is_sensitive(place.path)


def _named(change: Change, place: Unset) -> str:
    if place.key is None:
        return place.attribute
    if _is_secret(change, place):
        return f"an entry of {place.attribute}"
    return f"{place.attribute}[{json.dumps(place.key, ensure_ascii=False)}]"


def _detail(change: Change, place: Unset, *, certain: bool) -> Filled | None:
    return None if _is_secret(change, place) else Filled(place.path, certain)
