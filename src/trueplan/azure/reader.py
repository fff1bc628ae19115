"""The reads that a review makes of Azure. Nothing heavy is imported before the first one."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from trueplan.arm.ids import fold, is_guid
from trueplan.azure.deadline import Deadline, OutOfTimeError
from trueplan.azure.identity import Arguments, AzureCli, identity_of
from trueplan.model.context import Answer, NotCheckedError, Read
from trueplan.model.provider import ProviderConfig
from trueplan.model.values import Values, get

if TYPE_CHECKING:
    from trueplan.azure.web import Web

T = TypeVar("T")

TIME_LIMIT = 15.0
# Resource Manager grants an identity a burst of 250 reads.
MAX_READS = 200
PARALLEL_READS = 8


class Reader:
    """An `AzureReader`. `directory` is the engine's working directory, for credentials given as paths.

    One call, with its sign-in and all its reads and pages, has `time_limit` seconds. Once a call has run out
    of time without any answer no other is started, so a silent network costs a run that long only once.
    """

    def __init__(self, directory: Path = Path(), *, time_limit: float = TIME_LIMIT) -> None:
        self._directory = directory
        self._time_limit = time_limit
        self._answers: dict[Hashable, Answer] = {}
        self._outcomes: dict[Hashable, object] = {}
        self._signing_in = threading.Lock()
        self._gave_up: OutOfTimeError | None = None

    def read(self, reads: Iterable[Read]) -> Mapping[Read, Answer]:
        keys = {read: (fold(read.path), read.api_version, read.is_listing) for read in reads}
        new = {key: read for read, key in keys.items() if key not in self._answers}
        self._answers.update(zip(new, self._fetch_all(list(new.values())[:MAX_READS]), strict=False))
        too_many = Answer(failure=NotCheckedError(f"the plan needs more than {MAX_READS} reads"))
        return {read: self._answers.get(key, too_many) for read, key in keys.items()}

    def subscription(self, provider: ProviderConfig) -> str:
        arguments = Arguments(provider, self._directory)
        if configured := arguments.text("subscription_id"):
            return fold(configured)
        if not isinstance(identity_of(arguments), AzureCli):
            raise NotCheckedError("the provider configuration names no subscription")
        return self._once("default subscription", self._cli_subscription)

    def locks(self, provider: ProviderConfig, subscription: str) -> Mapping[str, str]:
        locks = self._listing(provider, subscription, "providers/Microsoft.Authorization/locks", "2020-05-01")
        return {str(each.get("id")): str(get(each, ("properties", "level"))) for each in locks}

    def registrations(self, provider: ProviderConfig, subscription: str) -> Mapping[str, str]:
        namespaces = self._listing(provider, subscription, "providers", "2021-04-01")
        return {fold(str(each.get("namespace"))): str(each.get("registrationState")) for each in namespaces}

    def _listing(
        self, provider: ProviderConfig, subscription: str, collection: str, api_version: str
    ) -> Sequence[Values]:
        read = Read(provider, f"/subscriptions/{subscription}/{collection}", api_version, is_listing=True)
        objects, failure = self.read([read])[read]
        if failure:
            raise failure.with_traceback(None)
        return objects

    def _fetch_all(self, reads: list[Read]) -> list[Answer]:
        if self._gave_up or not reads:
            return [Answer(failure=self._gave_up)] * len(reads)
        deadline = Deadline(self._time_limit)
        # Reads with one environment share their connections.
        webs: dict[int, Web] = {}
        pool = ThreadPoolExecutor(PARALLEL_READS)
        try:
            answers = list(pool.map(partial(self._fetch, deadline, webs), reads))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for web in list(webs.values()):
                web.session.close()
        if all(each.failure is deadline.expired and not each.objects for each in answers):
            self._gave_up = deadline.expired
        return answers

    def _fetch(self, deadline: Deadline, webs: "dict[int, Web]", read: Read) -> Answer:
        objects: list[Values] = []
        try:
            deadline.remaining()
            deadline.run(lambda: objects.extend(self._objects(deadline, webs, read)))
        except NotCheckedError as error:
            return Answer(tuple(objects), error)
        return Answer(objects)

    def _objects(self, deadline: Deadline, webs: "dict[int, Web]", read: Read) -> Iterable[Values]:
        subscription = read.path.removeprefix("/subscriptions/").partition("/")[0]
        if not is_guid(subscription):
            raise NotCheckedError("the subscription ID is not a GUID")
        arguments = Arguments(read.provider, self._directory)
        identity = identity_of(arguments, fold(subscription))
        host = arguments.text("metadata_host")

        from trueplan.azure import clouds, listing, sign_in
        from trueplan.azure.web import Web

        environment = read.provider.environment
        with self._signing_in:
            if id(environment) not in webs:
                webs[id(environment)] = Web(environment or {}, deadline)
            web = webs[id(environment)]
            if host:
                cloud = self._once(("cloud", host), lambda: clouds.described_cloud(host, web))
            else:
                cloud = clouds.named_cloud(arguments.text("environment", "public"))
            token = self._once((identity, cloud), lambda: sign_in.token_for(identity, cloud, web))
        return listing.objects_of(read, cloud, token, web)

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

    def _cli_subscription(self) -> str:
        from trueplan.azure.sign_in import cli_subscription

        if self._gave_up:
            raise self._gave_up
        deadline = Deadline(self._time_limit)
        try:
            return fold(deadline.run(lambda: cli_subscription(deadline.remaining())))
        except OutOfTimeError as error:
            self._gave_up = error
            raise
