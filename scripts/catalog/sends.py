"""Derives what a resource's create, update and delete send: the columns of those names, and `when`."""

import re
from collections.abc import Callable

from scripts.catalog.go import Branching, Function, lines_in, statements
from scripts.catalog.resources import Resource, callees

Block = list[str | Branching]

_CLIENT_CALL = re.compile(r"\b\w*(?:[cC]lient|conn)\w*(?:\.\w+)*\.([A-Z]\w*)\((?:ctx|\w+Ctx)\b")
_READ = re.compile(r"^(Check|Exists|Find|Validate|WaitFor)|(Get|List)(?![a-z])|Client$")
_DELETE = re.compile(r"Delete")
_CHANGED = re.compile(r'\.HasChanges?\(((?:"\w+",? ?)+)\)')
_MOST_NESTED_CALLS = 3


def sends(resource: Resource, *, is_data_plane: bool) -> dict[str, str]:
    code = resource.delete.body if resource.delete else ""
    if is_data_plane or ("DataPlaneClient(" in code and ".ResourceManager." not in code):
        needs_keys = resource.name.startswith("azurerm_storage_")
        word = "keys" if needs_keys else "none"
        return {"create": word, "update": word, "destroy": word, "suffix": "", "when": ""}
    update = _how_often(resource.update, "write", _is_write)
    destroy = _how_often(resource.delete, "delete", _is_delete) or _how_often(
        resource.delete, "write", _is_write
    )
    when = _certain_triggers(resource.update) if resource.update and update == "write?" else set()
    return {
        # A create that has several ways to write takes one of them.
        "create": "write" if _how_often(resource.create, "write", _is_write) else "write?",
        "update": update or "write?",
        "destroy": destroy or "none",
        # Which object a destroy deletes, if not the stored one, is known only from a review.
        "suffix": "",
        "when": " ".join(sorted(when)),
    }


def _is_write(method: str) -> bool:
    return not _READ.search(method)


def _is_delete(method: str) -> bool:
    return _is_write(method) and bool(_DELETE.search(method))


def _how_often(function: Function | None, word: str, counts: Callable[[str], bool]) -> str:
    """`word` if every run makes such a call, `word?` if some do, and empty if none does."""
    if function is None:
        return ""
    calls = _Calls(function, counts)
    block = statements(function.body)
    return word if calls.always(block) else f"{word}?" if calls.ever(block) else ""


class _Calls:
    """Looks for calls of a client in a function's code, and in what that calls."""

    def __init__(self, function: Function, counts: Callable[[str], bool], depth: int = 0) -> None:
        self._function = function
        self._counts = counts
        self._depth = depth

    def always(self, block: Block) -> bool:
        return any(self._always_in(statement) for statement in block)

    def ever(self, block: Block) -> bool:
        return any(
            self._is_call(line) or any(inner.ever(body) for inner, body in self._inner(line))
            for line in lines_in(block)
        )

    def _always_in(self, statement: str | Branching) -> bool:
        if isinstance(statement, Branching):
            for position, branch in enumerate(statement.branches):
                if position and self._is_call(branch.condition):
                    return True
                if not self.always(branch.statements):
                    return False
            return statement.is_exhaustive
        return self._is_call(statement) or any(inner.always(body) for inner, body in self._inner(statement))

    def _is_call(self, line: str) -> bool:
        return any(map(self._counts, _CLIENT_CALL.findall(line)))

    def _inner(self, line: str) -> list[tuple["_Calls", Block]]:
        called = callees(self._function, line) if self._depth < _MOST_NESTED_CALLS else ()
        return [(_Calls(each, self._counts, self._depth + 1), statements(each.body)) for each in called]


def _certain_triggers(update: Function) -> set[str]:
    """Attributes whose `if HasChange` at the top writes, or sets a flag for which another `if` does."""
    calls = _Calls(update, _is_write)
    branches = [each.branches[0] for each in statements(update.body) if isinstance(each, Branching)]
    writing = [each for each in branches if calls.always(each.statements)]
    flags = {
        f"{found[1]} = true" for each in writing if (found := re.fullmatch(r"if (\w+) \{", each.condition))
    }
    return {
        attribute
        for each in branches
        if each in writing or any(line in flags for line in each.statements if isinstance(line, str))
        if "&&" not in each.condition and "!" not in each.condition
        for names in _CHANGED.findall(each.condition)
        for attribute in re.findall(r"\w+", names)
    }
