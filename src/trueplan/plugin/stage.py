"""What the relay is told about one run of the engine."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from trueplan.model.provider import Version
from trueplan.model.values import Values
from trueplan.settings import Settings

if TYPE_CHECKING:
    from trueplan.rules.kin.progress import Progress


@dataclass(frozen=True)
class Stage:
    settings: Settings
    version: Version | None
    # Whether this run decides what to replace. An apply repeats its plan; a destroy replaces nothing.
    replaces: bool = False
    # False in the plan that shows what would happen without the replacements that `lost-child` adds.
    cascades: bool = True
    # True in the plan that shows today's dependencies: it changes no stored resource.
    at_rest: bool = False
    # For an apply, the planned values by type and ID. The engine plans again and expects the same.
    planned: dict[tuple[str, str], Values] | None = field(default=None, repr=False)
    # For an apply that replaces children with their parent.
    children: "Progress | None" = field(default=None, repr=False)
