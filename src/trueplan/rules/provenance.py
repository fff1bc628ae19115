"""Tells a value that Azure filled from one that the user removed, or that someone changed.

The record in a resource's private data has two parts for this. `filled` maps the label of each value that
Azure filled to a digest of that value. `set` lists the catalog's attributes that the configuration has set.
"""

from trueplan.azure.ids import fold
from trueplan.catalog.filled import KnownFill, known_fills_of
from trueplan.model.change import Change
from trueplan.model.values import Values, differs, is_unknown
from trueplan.rules.scene import Edit, Scene, occurrences, through
from trueplan.rules.unset import Unset, unset_values
from trueplan.settings import Keep, Settings, matches


def fills(change: Change, values: Values, scene: Scene) -> list[Edit]:
    """Edits that give `values` each stored value that they leave unset, and that is known to be Azure's."""
    places = unset_values(values, change.before or {})
    return [Edit(each.path, each.value) for each in places if is_explained(change, each, scene)]


def is_explained(change: Change, place: Unset, scene: Scene) -> bool:
    if is_listed(change, place, scene.settings):
        return True
    known = known_fills_of(change.type).get(place.label)
    if known and _was_removed(change, known, scene.record):
        return False
    if (learned := scene.record.get("filled", {}).get(place.label)) is not None:
        return bool(learned == place.digest)
    return known is not None and _is_known_value(known, place, change.before or {})


def is_listed(change: Change, place: Unset, settings: Settings) -> bool:
    return any(matches(keep.type, change.type) and _covers(keep, place) for keep in settings.keep)


def learned(change: Change, record: Values, earlier: Values | None, result: Values) -> Values:
    """The record after a write that succeeded. `change.after` is what was planned.

    `earlier` is the object as read just before an update. The stored state cannot stand in for it: what
    changed outside since the last refresh would pass for Azure's answer. Without it an update adds nothing.
    """
    config, known = change.config or {}, record.get("filled", {})
    old = [place for state in (change.before, earlier) for place in unset_values(config, state or {})]
    azures = {_content(each) for each in old if known.get(each.label) == each.digest}
    others = {_content(each) for each in old if known.get(each.label) != each.digest}
    # Such a value may be one that the configuration has just stopped setting.
    doubtful = {each.label for each in old if each.label not in known}
    witnessed = change.before is None or earlier is not None

    def is_azures(place: Unset) -> bool:
        if _content(place) in others:
            return False
        is_new = witnessed and place.label not in doubtful and _was_not_planned(change, place, result)
        return is_new or _content(place) in azures

    filled = {each.label: each.digest for each in unset_values(config, result) if is_azures(each)}
    return _record(filled, change, record)


def disowned(change: Change, record: Values) -> Values:
    """The record without what the configuration now sets, even if it sets the very same value."""
    filled = record.get("filled", {})
    unset = {each.label for each in unset_values(change.config or {}, change.before or {})} if filled else ()
    others = {name: part for name, part in record.items() if name not in ("filled", "set")}
    return others | _record({label: filled[label] for label in filled if label in unset}, change, record)


def _record(filled: dict[str, str], change: Change, previous: Values) -> Values:
    now_set = (name for name in known_fills_of(change.type) if (change.config or {}).get(name))
    parts = {"filled": filled, "set": sorted({*previous.get("set", ()), *now_set})}
    return {name: part for name, part in parts.items() if part}


def _content(place: Unset) -> tuple[str, str | None, str]:
    """A value and its attribute, whichever block holds it: an update can move blocks."""
    return place.attribute, place.key, place.digest


def _was_not_planned(change: Change, place: Unset, result: Values) -> bool:
    """False for what the provider computes, and for its defaults: those are not Azure's doing."""
    if any(map(is_unknown, through(change.after, place.path))):
        return False
    return occurrences(change.after, place.path, place.value) < occurrences(result, place.path, place.value)


def _was_removed(change: Change, known: KnownFill, record: Values) -> bool:
    """Whether the configuration once set the value, or what made Azure fill it, and no longer does."""
    config = change.config or change.after or {}
    names = (known.attribute, *known.stored_with)
    return any(name in record.get("set", ()) and not config.get(name) for name in names)


def _is_known_value(known: KnownFill, place: Unset, before: Values) -> bool:
    if not all(before.get(name) for name in known.stored_with):
        return False
    if known.pattern is None:
        return not differs(known.equals, place.value)
    return matches(fold(known.pattern.format(name=before.get("name"))), fold(str(place.value)))


def _covers(keep: Keep, place: Unset) -> bool:
    if keep.attribute != place.attribute:
        return False
    key = place.key
    return not keep.keys or (key is not None and any(matches(fold(each), fold(key)) for each in keep.keys))
