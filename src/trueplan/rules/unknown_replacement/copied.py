"""What a read of today says of a forcing attribute that copies something fixed from a data source."""

from collections.abc import Iterable
from functools import cached_property

from trueplan.arm.ids import fold, parse
from trueplan.hcl.addresses import parse_address
from trueplan.hcl.modules import Configuration
from trueplan.hcl.origins import origins_of
from trueplan.model.context import Context
from trueplan.model.deferred import DeferredSource
from trueplan.model.plan import Plan
from trueplan.model.provider import ProviderConfig
from trueplan.model.values import Path, Values, has_unknown
from trueplan.rules.unknown_replacement.suspects import Suspect

# These last as long as their object does.
_FIXED = frozenset(
    {"id", "location", "name", "resource_group_name", "subscription_id", "tenant_id"}
    | {"client_id", "object_id", "principal_id"}
)
# Any other data source must name its object: a search, or `latest`, may find another after the apply.
_WITHOUT_NAME = ("azurerm_client_config", "azurerm_subscription", "azurerm_role_definition")

_Copy = tuple[DeferredSource, str]  # A data source and one of its attributes.


class Copies:
    """The forcing attributes that the configuration copies unaltered. It reads their data sources at once."""

    def __init__(
        self,
        plan: Plan,
        context: Context,
        configuration: Configuration,
        asked: Iterable[tuple[Suspect, Path]],
    ) -> None:
        self._plan = plan
        self._context = context
        self._configuration = configuration
        self._addresses = {each: parse_address(each.address) for each in plan.deferred}
        self._copies = {(suspect, path): self._trace(suspect, path) for suspect, path in asked}

    def sources(self, suspect: Suspect, path: Path) -> list[DeferredSource]:
        return [source for source, _ in self._copies.get((suspect, path), ())]

    def stays(self, suspect: Suspect, path: Path) -> bool | None:
        """Whether the attribute will keep its value. None if that is not settled."""
        verdicts = {
            suspect.keeps(path, values.get(attribute))
            if attribute in _FIXED and (values := self._today.get(source)) and self._lasts(source, values)
            else None
            for source, attribute in self._copies[suspect, path]
        }
        return True if verdicts == {True} else False if verdicts == {False} else None

    def _trace(self, suspect: Suspect, path: Path) -> list[_Copy]:
        return [
            (source, origin.attribute)
            for origin in origins_of(self._configuration, suspect.change.address, path) or ()
            for source, address in self._addresses.items()
            if address and origin.includes(address)
        ]

    @cached_property
    def _today(self) -> dict[DeferredSource, Values | None]:
        sources = (
            source for each in self._copies.values() for source, attribute in each if attribute in _FIXED
        )
        wanted = [
            (source, provider)
            for source in dict.fromkeys(sources)
            if self._has_known_arguments(source) and (provider := self._provider(source))
        ]
        if not wanted or self._context.read_data_sources is None:
            return {}
        return dict(
            zip((source for source, _ in wanted), self._context.read_data_sources(wanted), strict=True)
        )

    def _has_known_arguments(self, source: DeferredSource) -> bool:
        bodies = [each.block.body for each in self._configuration.declarations(source.address)]
        names = [name for body in bodies for name in body.attributes]
        names += [(*block.labels, block.type)[0] for body in bodies for block in body.blocks]
        return bool(bodies) and not any(has_unknown(source.values.get(name)) for name in names)

    def _provider(self, source: DeferredSource) -> ProviderConfig | None:
        """The engine never calls the provider about a deferred read, so a resource must show which."""
        if not source.type.startswith("azurerm_") or not source.provider_key or not self._context.journal:
            return None
        alike = (each for each in self._plan.changes if each.provider_key == source.provider_key)
        return next(filter(None, map(self._context.journal.provider_for, alike)), None)

    def _lasts(self, source: DeferredSource, values: Values) -> bool:
        """Whether the apply will read the same object."""
        found = parse(values.get("id"))
        is_named = found is not None and fold(found.name) == fold(str(source.values.get("name")))
        scopes = {each.key for each in (found, *found.ancestors())} if found else set()
        return (is_named or source.type in _WITHOUT_NAME) and scopes.isdisjoint(self._deleted)

    @cached_property
    def _deleted(self) -> set[str]:
        # A role definition's ID has its scope after a bar.
        return {fold(each.id.partition("|")[0]) for each in self._plan.changes if each.deletes}
