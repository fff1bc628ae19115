"""The reads that a review makes of Azure. Nothing heavy is imported before the first one."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar, cast

from trueplan.azure.deadline import Deadline, OutOfTimeError
from trueplan.azure.identity import Arguments, AzureCli, identity_of
from trueplan.azure.ids import fold, is_guid
from trueplan.model.context import NotCheckedError
from trueplan.model.provider import ProviderConfig
from trueplan.model.values import get

T = TypeVar("T")

TIME_LIMIT = 15.0

_LOCKS = "/providers/Microsoft.Authorization/locks?api-version=2020-05-01"
_NAMESPACES = "/providers?api-version=2021-04-01"


class Reader:
    """An `AzureReader`. `directory` is the engine's working directory, for credentials given as paths.

    A read, with its sign-in and all its pages, has `time_limit` seconds. Once one has run out of time no
    other is started, so a silent network costs a run that long only once.
    """

    def __init__(self, directory: Path = Path(), *, time_limit: float = TIME_LIMIT) -> None:
        self._directory = directory
        self._time_limit = time_limit
        self._outcomes: dict[Hashable, object] = {}
        self._gave_up: OutOfTimeError | None = None

    def subscription(self, provider: ProviderConfig) -> str:
        arguments = Arguments(provider, self._directory)
        if configured := arguments.text("subscription_id"):
            return fold(configured)
        if not isinstance(identity_of(arguments), AzureCli):
            raise NotCheckedError("the provider configuration names no subscription")
        return self._once("default subscription", lambda: self._in_time(_cli_subscription))

    def locks(self, provider: ProviderConfig, subscription: str) -> Mapping[str, str]:
        def levels(items: list[Any]) -> dict[str, str]:
            return {str(item["id"]): str(get(item, ("properties", "level"))) for item in items}

        return self._listing(provider, subscription, _LOCKS, levels)

    def registrations(self, provider: ProviderConfig, subscription: str) -> Mapping[str, str]:
        def states(items: list[Any]) -> dict[str, str]:
            return {fold(item["namespace"]): str(item.get("registrationState")) for item in items}

        return self._listing(provider, subscription, _NAMESPACES, states)

    def _listing(
        self, provider: ProviderConfig, subscription: str, path: str, digest: Callable[[list[Any]], T]
    ) -> T:
        def read(deadline: Deadline) -> T:
            return digest(self._list(Arguments(provider, self._directory), subscription, path, deadline))

        return self._once((path, fold(subscription)), lambda: self._in_time(read))

    def _list(self, arguments: Arguments, subscription: str, path: str, deadline: Deadline) -> list[Any]:
        if not is_guid(subscription):
            raise NotCheckedError("the subscription ID is not a GUID")
        identity = identity_of(arguments, subscription)
        host = arguments.text("metadata_host")

        from trueplan.azure import clouds, listing, sign_in
        from trueplan.azure.web import Web

        web = Web(arguments.provider.environment or {}, deadline)
        with closing(web.session):
            if host:
                cloud = self._once(("cloud", host), lambda: clouds.described_cloud(host, web))
            else:
                cloud = clouds.named_cloud(arguments.text("environment", "public"))
            token = self._once((identity, cloud), lambda: sign_in.token_for(identity, cloud, web))
            return list(listing.list_all(f"/subscriptions/{subscription}{path}", cloud, token, web))

    def _once(self, key: Hashable, work: Callable[[], T]) -> T:
        """Do some work only the first time, and give its result or its failure every time."""
        if key not in self._outcomes:
            try:
                self._outcomes[key] = work()
            except NotCheckedError as error:
                self._outcomes[key] = error
        if isinstance(outcome := self._outcomes[key], NotCheckedError):
            raise outcome.with_traceback(None)
        return cast(T, outcome)

    def _in_time(self, work: Callable[[Deadline], T]) -> T:
        if self._gave_up:
            raise self._gave_up
        deadline = Deadline(self._time_limit)
        try:
            return deadline.run(lambda: work(deadline))
        except OutOfTimeError as error:
            self._gave_up = error
            raise


def _cli_subscription(deadline: Deadline) -> str:
    from trueplan.azure.sign_in import cli_subscription

    return fold(cli_subscription(deadline.remaining()))
