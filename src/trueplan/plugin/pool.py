"""The provider processes of one engine: one for each configuration, and one that is not configured yet."""

import hashlib
import threading
from concurrent.futures import Future

from trueplan import cache
from trueplan.model.provider import ProviderConfig
from trueplan.plugin import codec, messages
from trueplan.plugin.client import Client
from trueplan.plugin.process import Launch, ProviderProcess


class Provider:
    """A configured process. Provider blocks share one only if they are configured with the same bytes."""

    def __init__(self, pool: "Pool", client: Client, request: bytes) -> None:
        self.pool = pool
        self.client = client
        self.configure_request = request
        values = codec.decode(messages.parse("ConfigureRequest", request).config)
        self.config = ProviderConfig(values, pool.launch.environment)
        self.configured: Future[bytes] = Future()
        # Further processes that work for this configuration.
        self.assistants: list[Client] = []


class Pool:
    def __init__(self, launch: Launch, started: ProviderProcess | None) -> None:
        self.launch = launch
        self._lock = threading.RLock()
        self._spare = Client(started) if started else None
        self._clients = [self._spare] if self._spare else []
        self._providers: dict[bytes, Provider] = {}
        self._schemas: dict[str, bytes] = {}

    def schema(self, method: str, request: bytes) -> bytes:
        if method not in self._schemas:
            key = self._schema_key(method, request)
            if (response := cache.load("schemas", key)) is None:
                response = self.any_client().call(method, request)
                if not messages.parse(messages.SCHEMAS[method], response).diagnostics:
                    cache.store("schemas", key, response)
            self._schemas[method] = response
        return self._schemas[method]

    def unconfigured_client(self) -> Client:
        with self._lock:
            if self._spare is None:
                self._spare = self.start()
            return self._spare

    def any_client(self) -> Client:
        with self._lock:
            shared = next((provider.client for provider in self._providers.values()), None)
            return self._spare or shared or self.unconfigured_client()

    def start(self) -> Client:
        with self._lock:
            self._clients.append(Client(ProviderProcess(self.launch)))
            return self._clients[-1]

    def configure(self, request: bytes) -> Provider:
        """The provider for a configuration. The answer to the request is its `configured`."""
        with self._lock:
            if provider := self._providers.get(request):
                return provider
            provider = self._providers[request] = Provider(self, self.unconfigured_client(), request)
            self._spare = None
        try:
            response = provider.client.call(messages.CONFIGURE, request)
        except Exception as error:
            self.retire(provider)
            provider.configured.set_exception(error)
        else:
            if messages.error_text(messages.parse("ConfigureResponse", response)):
                self.retire(provider)
            provider.configured.set_result(response)
        return provider

    def retire(self, provider: Provider) -> None:
        """Give no further work to a provider that has been stopped or has failed."""
        with self._lock:
            if self._providers.get(provider.configure_request) is provider:
                del self._providers[provider.configure_request]

    def end(self) -> list[str]:
        """End every process. Returns the stack traces of those that crashed."""
        with self._lock:
            for client in self._clients:
                client.end()
            return [trace for client in self._clients if (trace := client.process.log.stack_trace)]

    def _schema_key(self, method: str, request: bytes) -> str:
        # A variable that is set makes a required argument optional, and a beta switch changes the schema.
        switches = sorted(
            (name, value.lower() if "BETA" in name else "")
            for name, value in self.launch.environment.items()
            if name.startswith("ARM_") and value
        )
        return hashlib.sha256(
            ascii((self.launch.installed.verify(), method, request, switches)).encode()
        ).hexdigest()
