"""The evidence that Azure filled a value, and that the user did not remove it nor someone change it.

The record in a resource's private data has two parts for this. `filled` maps the label of each value that
Azure filled to a digest of that value. `set` lists the catalog's attributes that the configuration has set.
"""

from trueplan.arm.ids import fold
from trueplan.catalog.filled import KnownFill, known_fills_of
from trueplan.hooks.rule import EditContext
from trueplan.model.change import Change
from trueplan.model.comparison import differs
from trueplan.model.edits import Edit, occurrences
from trueplan.model.settings import Keep, Settings, matches
from trueplan.model.values import Values, is_unknown, select
from trueplan.rules.server_filled.learnable import is_access_name, is_learnable, is_set_empty
from trueplan.rules.server_filled.unset import Unset, unset_values

RECORD_KEYS = {"filled": dict[str, str], "set": list[str]}


def fills(change: Change, values: Values, context: EditContext) -> list[Edit]:
    """Edits that give `values` each stored value that they leave unset, and that is known to be Azure's."""
    places = unset_values(values, change.before or {})
    return [Edit(each.path, each.value) for each in places if is_explained(change, each, context)]


def is_explained(change: Change, place: Unset, context: EditContext) -> bool:
    if is_set_empty(change, place):
        return False
    if is_listed(change, place, context.settings):
        return True
    known = known_fills_of(change.type).get(place.label)
    if known and _was_removed(change, known, context.record):
        return False
    if (learned := context.record.get("filled", {}).get(place.label)) is not None:
        return learned == place.digest and (
            is_learnable(change, place, change.before or {}) or _is_kept_in(context.saved, change, place)
        )
    return known is not None and _is_known_value(known, place, change.before or {})


def is_listed(change: Change, place: Unset, settings: Settings) -> bool:
    return any(matches(keep.type, change.type) and _covers(keep, place) for keep in settings.keep)


def record_after_apply(change: Change, record: Values, result: Values) -> Values:
    """The record after a write that succeeded. `change.after` is what was planned.

    Only a create adds to it. What first appears during an update may be anyone's work.
    """
    places = [
        each for each in unset_values(change.config or {}, result) if is_learnable(change, each, result)
    ]
    if change.before is None:
        filled = [each for each in places if _was_not_planned(change, each, result)]
    else:
        filled = _still_filled(change, record.get("filled", {}), places)
    return _record({each.label: each.digest for each in filled}, change, record)


def may_learn_from_read(result: Values) -> bool:
    """Whether a create's answer may omit something to learn: for a set, it repeats what was planned."""
    return any(isinstance(value, list) and not is_access_name(name) for name, value in result.items())


def drop_configured(change: Change, record: Values) -> Values:
    """The record without what may not be learned, or what the configuration now sets, even to that value."""
    filled, before = record.get("filled", {}), change.before or {}
    places = unset_values(change.config or {}, before) if filled else ()
    valid = {each.label for each in places if each.label in filled and is_learnable(change, each, before)}
    return _record({label: filled[label] for label in filled if label in valid}, change, record)


def _still_filled(change: Change, known: dict[str, str], places: list[Unset]) -> list[Unset]:
    """Those of an updated object's places that hold a value learned earlier."""
    old = list(unset_values(change.config or {}, change.before or {}))
    azures = {_content(each) for each in old if known.get(each.label) == each.digest}
    others = {_content(each) for each in old if known.get(each.label) != each.digest}
    return [
        each
        for each in places
        if _content(each) not in others and (_content(each) in azures or known.get(each.label) == each.digest)
    ]


def _is_kept_in(saved: Values | None, change: Change, place: Unset) -> bool:
    """A plan that an earlier release saved is applied as it was shown, whatever kind of value it kept."""
    return occurrences(saved, place.path, place.value) >= occurrences(change.before, place.path, place.value)


def _record(filled: dict[str, str], change: Change, previous: Values) -> Values:
    now_set = (name for name in known_fills_of(change.type) if (change.config or {}).get(name))
    parts = {"filled": filled, "set": sorted({*previous.get("set", ()), *now_set})}
    return {name: part for name, part in (previous | parts).items() if part}


def _content(place: Unset) -> tuple[str, str | None, str]:
    """A value and its attribute, whichever block holds it: an update can move blocks."""
    return place.attribute, place.key, place.digest


def _was_not_planned(change: Change, place: Unset, result: Values) -> bool:
    """False for what the provider computes, and for its defaults: those are not Azure's doing."""
    if any(map(is_unknown, select(change.after, place.path))):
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
