"""The rule `server-filled`.

Its record in a resource's private data has two parts. `filled` maps the label of each value that Azure
filled to a digest of that value. `set` lists the attributes of the catalog that the configuration has set.
"""

from collections.abc import Iterable

from trueplan.azure.ids import fold
from trueplan.catalog.filled import known_fills_of
from trueplan.family.fate import Deletions
from trueplan.model.change import Action, Change
from trueplan.model.context import Context
from trueplan.model.finding import Filled, Finding, Severity
from trueplan.model.plan import Plan
from trueplan.model.values import Values, differs, get, select
from trueplan.rules.base import KeepingRule, is_own_choice
from trueplan.rules.respelling import causes, respellings
from trueplan.rules.scene import Edit, Scene
from trueplan.rules.unset import Unset, unset_values
from trueplan.settings import Keep, matches


class ServerFilled(KeepingRule):
    """Keeps a value that Azure filled in and the configuration leaves unset.

    The provider reads such a value back, finds nothing in the configuration, and plans to remove it at every
    apply, which can replace the resource. But a value that the user has removed looks just the same.

    So trueplan keeps a value only with evidence: it saw Azure return it at an apply that did not set it, the
    catalog knows that Azure fills it, or `keep` in .trueplan.toml lists it. A learned value is kept only
    while it is still that value. Without evidence the plan stays as it is, with a warning if the value
    forces a replacement.
    """

    name = "server-filled"
    kept = "a value that Azure or a policy set"

    def edits(self, change: Change, values: Values, scene: Scene) -> list[Edit]:
        places = unset_values(values, change.before or {})
        return [Edit(each.path, each.value) for each in places if _is_explained(change, each, scene)]

    def learn(self, change: Change, result: Values, record: Values) -> Values:
        """The record after a write that succeeded. `change.after` is what was planned."""
        config = change.config or {}
        known = record.get("filled", {})
        stored = {each.label: each.digest for each in unset_values(config, change.before or {})}
        filled = {}
        for place in unset_values(config, result):
            if place.label in stored:
                # It was there before: still Azure's if we knew that, and otherwise removed in vain.
                is_azures = known.get(place.label) == stored[place.label]
            else:
                is_azures = _was_planned_empty(change, place)
            # Blocks without names share a label, and another of them may set this very value.
            if is_azures and (place.key is not None or place.value not in select(config, place.attribute)):
                filled[place.label] = place.digest
        ever_set = [
            name for name in known_fills_of(change.type) if config.get(name) or name in record.get("set", ())
        ]
        return {name: part for name, part in (("filled", filled), ("set", ever_set)) if part}

    def disowned(self, change: Change, record: Values) -> Values | None:
        """The record without what the configuration now sets, or None if that changes nothing."""
        if not record.get("filled") or not change.before:
            return None
        unset = {each.label for each in unset_values(change.config or {}, change.before)}
        filled = {label: digest for label, digest in record["filled"].items() if label in unset}
        if filled == record["filled"]:
            return None
        now_set = [name for name in known_fills_of(change.type) if (change.config or {}).get(name)]
        return {**record, "filled": filled, "set": sorted({*record.get("set", ()), *now_set})}

    def review(self, plan: Plan, context: Context) -> Iterable[Finding]:
        corrected = context.witness is not None and context.corrects(self.name)
        for change in plan.changes:
            if change.action not in (Action.UPDATE, Action.REPLACE) or not change.is_azurerm:
                continue
            record = context.witness.record_for(change) if context.witness else {}
            scene = Scene(context.settings, record=record)
            if change.action is Action.REPLACE and not is_own_choice(change):
                yield from self._replacement(change, scene, corrected=corrected)
            elif change.action is Action.UPDATE and not corrected:
                places = _places(change)
                yield from (
                    self._removal(change, each) for each in places if _is_explained(change, each, scene)
                )

    def _replacement(self, change: Change, scene: Scene, *, corrected: bool) -> Iterable[Finding]:
        spelled = respellings(change, change.after or {}, Deletions())
        forcing = list(causes(change, spelled))
        places = [
            each
            for each in _places(change)
            if any(path[: len(each.path)] == each.path[: len(path)] for path in forcing)
        ]
        if any(causes(change, [*spelled, *(Edit(each.path, each.value) for each in places)])):
            return
        unexplained = [each for each in places if not _is_explained(change, each, scene)]
        for place in unexplained:
            yield Finding(
                self.name,
                Severity.WARNING,
                change.address,
                f"It is replaced because {place.attribute} has a value in Azure and none in the "
                "configuration. Azure or a policy may have set it.",
                "If you did not remove it on purpose, set it in the configuration, list it under [[keep]] in "
                ".trueplan.toml, or add it to ignore_changes.",
                _detail(change, place, certain=False),
            )
        if not unexplained and not corrected:
            yield from (self._removal(change, each) for each in places)

    def _removal(self, change: Change, place: Unset) -> Finding:
        replaced = change.action is Action.REPLACE
        what = place.attribute if place.key is None else f"an entry of {place.attribute}"
        return Finding(
            self.name,
            Severity.ERROR if replaced else Severity.WARNING,
            change.address,
            f"It is {'replaced' if replaced else 'updated'} to remove {what}, which Azure or a policy set "
            "and the configuration leaves unset.",
            "Plan with trueplan, set the value in the configuration, or add it to ignore_changes.",
            _detail(change, place, certain=True),
        )


def _places(change: Change) -> Iterable[Unset]:
    return unset_values(change.after or {}, change.before or {})


def _detail(change: Change, place: Unset, *, certain: bool) -> Filled | None:
    # The keys of a sensitive map are sensitive too.
    return None if place.key is not None and change.is_sensitive(place.path) else Filled(place.path, certain)


def _was_planned_empty(change: Change, place: Unset) -> bool:
    """False for what the provider computes or has a default for: those are not Azure's doing."""
    if place.key is not None:
        return all(
            each is None or (isinstance(each, dict) and place.key not in each)
            for each in select(change.after, place.attribute)
        )
    planned = select(change.after, place.attribute)
    return get(change.after, place.path) in (None, "", []) and any(each in (None, "", []) for each in planned)


def _is_explained(change: Change, place: Unset, scene: Scene) -> bool:
    if any(_is_listed(change, place, keep) for keep in scene.settings.keep):
        return True
    if (learned := scene.record.get("filled", {}).get(place.label)) is not None:
        return bool(learned == place.digest)
    known = known_fills_of(change.type).get(place.label)
    before = change.before or {}
    if known is None or place.label in scene.record.get("set", ()):
        return False
    if not all(before.get(name) for name in known.stored_with):
        return False
    if known.pattern is None:
        return not differs(known.equals, place.value)
    return matches(fold(known.pattern.format(name=before.get("name"))), fold(str(place.value)))


def _is_listed(change: Change, place: Unset, keep: Keep) -> bool:
    if keep.attribute != place.attribute or not matches(keep.type, change.type):
        return False
    key = place.key
    return not keep.keys or (key is not None and any(matches(fold(each), fold(key)) for each in keep.keys))
