"""A finished plan."""

from collections.abc import Callable
from dataclasses import dataclass, field

from trueplan.model.change import Change
from trueplan.model.provider import ProviderConfig
from trueplan.model.values import Values


@dataclass(eq=False)
class Plan:
    """What the rules need of a plan."""

    # Managed resources of every provider, also those that do not change or that the plan leaves out.
    changes: list[Change]
    # The azurerm provider blocks, as far as the plan file shows them, by `Change.provider_key`.
    providers: dict[str, ProviderConfig] = field(default_factory=dict)
    # The root module's input variables. They may be secret.
    variables: Values = field(default_factory=dict, repr=False)
    engine_version: str = ""
    # Whether the configuration of one block leads to another. None if a local value may: plans omit those.
    refers: Callable[[str, str], bool | None] = field(default=lambda _block, _other: None, repr=False)
