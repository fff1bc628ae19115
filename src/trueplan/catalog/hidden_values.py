"""Three-valued comparison of a resource's stored and planned values."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from trueplan.model.values import has_unknown, is_empty, is_unknown


@dataclass(frozen=True)
class Doubt:
    """Neither true nor false. Each reason completes the sentence "That depends on ..."."""

    reasons: tuple[str, ...]


Verdict = bool | Doubt

KNOWN_AFTER_APPLY = Doubt(("values known only after apply",))


def every(verdicts: Iterable[Verdict]) -> Verdict:
    reasons: list[str] = []
    for verdict in verdicts:
        if verdict is False:
            return False
        if isinstance(verdict, Doubt):
            reasons += verdict.reasons
    return Doubt(tuple(dict.fromkeys(reasons))) if reasons else True


def some(verdicts: Iterable[Verdict]) -> Verdict:
    return negated(every(map(negated, verdicts)))


def negated(verdict: Verdict) -> Verdict:
    return verdict if isinstance(verdict, Doubt) else not verdict


def value_at(value: Any, dotted: str) -> Any:
    """The value of `block.attribute`: null without the block, a list where there are several blocks."""
    for name in dotted.split("."):
        value = _member(value, name)
    return value


def _member(value: Any, name: str) -> Any:
    if isinstance(value, list) and value:
        members = [_member(element, name) for element in value]
        return members if len(members) > 1 else members[0]
    if isinstance(value, dict):
        return value.get(name)
    return value if is_unknown(value) else None


def differs(before: Any, after: Any, sets: Collection[str] = (), name: str = "") -> Verdict:
    """Whether the provider sees a change. `sets` names the attributes in which order does not count."""
    if is_unknown(after):
        return KNOWN_AFTER_APPLY
    if before == after or (is_empty(before) and is_empty(after)):
        return False
    if isinstance(before, dict) and isinstance(after, dict):
        return some(differs(before.get(key), after.get(key), sets, key) for key in before | after)
    if not (isinstance(before, list) and isinstance(after, list)):
        return True
    if name in sets:
        return _sets_differ(before, after, sets)
    return len(before) != len(after) or some(differs(a, b, sets) for a, b in zip(before, after, strict=True))


def _sets_differ(before: list[Any], after: list[Any], sets: Collection[str]) -> Verdict:
    if len(after) < len(before) and has_unknown(after):
        return True
    gone = (every(differs(old, new, sets) for new in after) for old in before)
    added = (every(differs(old, new, sets) for old in before) for new in after)
    return some((some(gone), some(added)))


def differences(before: Any, after: Any, dotted: str, sets: Collection[str]) -> Iterator[tuple[str, Verdict]]:
    """The verdict on an attribute or, to be more exact, on each attribute inside a single block."""
    if _is_single_block(before) and _is_single_block(after):
        for name in before[0] | after[0]:
            yield from differences(before[0].get(name), after[0].get(name), f"{dotted}.{name}", sets)
    else:
        yield dotted, differs(before, after, sets, dotted.rpartition(".")[2])


def _is_single_block(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict)
