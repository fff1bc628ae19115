"""The comparison of attribute values, and the matching of a block to its counterpart."""

from collections.abc import Collection, Sequence
from typing import Any

from trueplan.model.values import dotted, get, has_unknown, is_empty, is_unknown, leaves
from trueplan.model.verdict import KNOWN_AFTER_APPLY, Verdict, every, some


def differs(before: Any, after: Any, sets: Collection[str] | None = None, name: str = "") -> Verdict:
    """Whether the provider sees a change. It does not tell null from an empty value.

    `sets` names the attributes in which order does not count, and `name` is that of the value itself. Values
    do not say which lists are sets, so by default order counts nowhere.
    """
    if is_unknown(before) or is_unknown(after):
        return KNOWN_AFTER_APPLY
    if before == after or (is_empty(before) and is_empty(after)):
        return False
    if isinstance(before or after, dict) and isinstance(after or before, dict):
        before, after = before or {}, after or {}
        return some(differs(before.get(key), after.get(key), sets, key) for key in before | after)
    if not (isinstance(before, list) and isinstance(after, list)):
        return True
    if sets is None or name in sets:
        return _sets_differ(before, after, sets)
    return len(before) != len(after) or some(differs(a, b, sets) for a, b in zip(before, after, strict=True))


def plain(value: Any) -> Any:
    """A value without empty parts and in one order, so that values which do not differ are equal."""
    if isinstance(value, dict):
        return {key: part for key in sorted(value) if (part := plain(value[key])) is not None} or None
    if isinstance(value, list):
        return sorted(map(plain, value), key=repr) or None
    return value or None


def counterpart(block: Any, own: Sequence[Any], others: Sequence[Any]) -> int | None:
    """The position among `others` of the block that one of `own` stands for, if there is no doubt.

    That is the block of the same name, or else the only one, or else the one that has all its values.
    """
    if not isinstance(block, dict):
        return None
    if block.get("name"):
        found = [index for index, each in enumerate(others) if get(each, ("name",)) == block["name"]]
    elif len(own) == len(others) == 1:
        found = [0]
    else:
        wanted = _contents(block)
        found = [index for index, each in enumerate(others) if wanted <= _contents(each)]
    return found[0] if len(found) == 1 else None


def _sets_differ(before: list[Any], after: list[Any], sets: Collection[str] | None) -> Verdict:
    is_known = not has_unknown(before) and not has_unknown(after)
    if is_known and (sets is None or plain(before) != plain(after)):
        return bool(plain(before) != plain(after))
    # Unknown elements may turn out to be equal, and then count once.
    if len(after) < len(before):
        return True
    gone = (every(differs(old, new, sets) for new in after) for old in before)
    added = (every(differs(old, new, sets) for old in before) for new in after)
    return some((some(gone), some(added), not is_known and KNOWN_AFTER_APPLY))


def _contents(block: Any) -> set[tuple[str, object]]:
    return {(dotted(path), leaf) for path, leaf in leaves(block) if leaf}
