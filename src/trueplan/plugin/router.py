"""Sends each call of one engine connection to the right process, through the right correction."""

import threading
from collections.abc import Callable
from functools import partial

from trueplan.errors import UserError
from trueplan.family.fate import Deletions
from trueplan.plugin import messages, reading
from trueplan.plugin.applying import Applier
from trueplan.plugin.client import Client
from trueplan.plugin.journal import Journal
from trueplan.plugin.planning import Planner
from trueplan.plugin.pool import Pool, Provider
from trueplan.plugin.registering import Registrar
from trueplan.plugin.skipping import Skipper
from trueplan.plugin.stage import Stage
from trueplan.rules.registration_clash import REGISTRATION_TYPE, RegistrationClash

_CORRECTED = (messages.UPGRADE, messages.READ, messages.PLAN, messages.APPLY, messages.IMPORT)
# Whatever else is done about these, the provider is first asked exactly what the engine asked.
_ASKED_FIRST = messages.UNARY - {messages.CONFIGURE, messages.APPLY, messages.STOP, *messages.SCHEMAS}
_REGISTRATION = REGISTRATION_TYPE.encode()
# A read that the engine did not ask for must not hold up a write, or its result, for long.
_OWN_READ_SECONDS = 15


class WouldWait(BaseException):
    """A correction needs a further call. Like a cancellation, it passes through handlers for failures."""


class Corrector:
    """The corrections of one run. A parent and its child can belong to different provider configurations."""

    def __init__(self, stage: Stage) -> None:
        self.journal = Journal()
        deletions = Deletions()
        self._stage = stage
        self._planner = Planner(stage, self.journal, deletions)
        self._applier = Applier(stage, self.journal, deletions)
        self._skipper = Skipper(stage.children, self.journal) if stage.children else None
        self._registrars: dict[Provider, Registrar] = {}
        self._lock = threading.Lock()

    def call(self, provider: Provider, method: str, data: bytes, send: Callable[[bytes], bytes]) -> bytes:
        if method == messages.PLAN:
            return self._planner.plan(provider.config, send, data)
        resource_type = messages.parse("TypedRequest", data).type_name
        if method == messages.UPGRADE:
            answer = send(data)
            self.journal.served_by(provider.config).add_stored(resource_type, answer)
            return answer
        if resource_type == REGISTRATION_TYPE and self._stage.settings.corrects(RegistrationClash.name):
            return self._register(provider, method, data)
        if method == messages.READ:
            return reading.read(self._stage, self.journal, send, data)
        if method == messages.APPLY:
            read = partial(provider.client.call, messages.READ, seconds=_OWN_READ_SECONDS)
            apply = partial(self._applier.apply, provider.config, send, read=read)
            return self._skipper.apply(provider, apply, data) if self._skipper else apply(data)
        return send(data)

    def finish(self) -> None:
        """The engine has ended, and the providers are about to."""
        if self._skipper:
            self._skipper.finish()

    def _register(self, provider: Provider, method: str, data: bytes) -> bytes:
        with self._lock:
            registrar = self._registrars.setdefault(provider, Registrar(provider, self.journal))
        if method == messages.READ:
            return registrar.read(data)
        return registrar.apply(data) if method == messages.APPLY else registrar.call(method, data)


class Session:
    """One connection from the engine, which makes one for each provider configuration."""

    def __init__(self, pool: Pool, corrector: Corrector | None) -> None:
        self._pool = pool
        self._corrector = corrector
        self._provider: Provider | None = None

    def first_stop(self, method: str, data: bytes) -> Client | None:
        """The process to which a request can be forwarded without further thought, if there is one."""
        if self._provider is None or method not in _ASKED_FIRST or _REGISTRATION in data:
            return None
        return self._provider.client

    def call(self, method: str, data: bytes, first: bytes | None = None, *, may_wait: bool = True) -> bytes:
        """`first` is the answer from `first_stop`. After WouldWait, the same call is made again."""
        provider = self._provider
        if method in messages.SCHEMAS:
            return self._pool.schema(method, data)
        if method == messages.CONFIGURE:
            self._provider = self._pool.configure(data)
            return self._provider.configured.result()
        if method == messages.STOP:
            return self._stop(data)
        if provider is None:
            if method in (messages.READ, messages.APPLY):
                raise UserError("The engine used a provider that it had not configured.", "Run it again.")
            client = self._pool.any_client() if method in messages.STATELESS else self.client()
            return client.call(method, data)

        def send(request: bytes) -> bytes:
            if first is not None and request is data:
                return first
            if not may_wait:
                raise WouldWait
            return provider.client.call(method, request)

        if self._corrector and method in _CORRECTED:
            return self._corrector.call(provider, method, data, send)
        return send(data)

    def client(self) -> Client:
        return self._provider.client if self._provider else self._pool.unconfigured_client()

    def _stop(self, data: bytes) -> bytes:
        if self._provider is None:
            return b""
        self._pool.retire(self._provider)
        for assistant in self._provider.assistants:
            assistant.call(messages.STOP, data)
        return self._provider.client.call(messages.STOP, data)
