"""What really changes in a set of named blocks, which the engine prints as removed and added again."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class BlockEdit:
    """One difference in a block. `name`, `before` and `after` are text to show, and never sensitive."""

    name: str
    action: Literal["add", "remove", "change"]
    # For a change: the attribute's path within the block, and its values.
    attribute: str = ""
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class SetChange:
    """The edits to one set of named blocks in a resource."""

    address: str
    block: str  # Such as `request_routing_rule`.
    edits: tuple[BlockEdit, ...] = ()
    unchanged: int = 0  # How many blocks have no edit.
    # The attributes that had a value and are known only after apply. They may or may not change.
    unknown: tuple[str, ...] = ()
