"""The values with which a child that exists already is updated, instead of being created."""

from collections.abc import Iterable

from trueplan.model.comparison import differs
from trueplan.model.values import Path, Values, get, is_empty, is_unknown, put


def proposal(existing: Values, config: Values, planned: Values) -> Values:
    """What the engine would propose for an import. `planned` is unknown where the provider computes."""
    computed = {name for name, value in planned.items() if is_unknown(value) and is_empty(config.get(name))}
    return config | {name: existing.get(name) for name in computed}


def with_unreadable(existing: Values, stored: Values, forcing: Iterable[Path]) -> Values:
    """An import lacks what Azure never returns, such as a blob's source. The old state still has it."""
    for path in forcing:
        if len(path) == 1 or get(existing, path[:-1]):
            existing = put(existing, path, get(existing, path) or get(stored, path))
    return existing


def as_created(result: Values, planned: Values) -> Values:
    """A read spells "nothing" in its own way, and what refers to this resource was planned with another."""
    same = {name: value for name, value in planned.items() if not differs(value, result.get(name))}
    return result | same | {name: planned[name] for name in ("timeouts",) if name in planned}
