"""Serves azurerm_resource_provider_registration.

The provider checks two things before it writes: that it does not register the namespace itself, and on create
that the namespace is not registered yet. Its refusals are how we learn both, for any version and setting.
"""

import re
import threading
from typing import Any

from trueplan.errors import UserError
from trueplan.model.change import Action, Change
from trueplan.model.values import Values, differs
from trueplan.plugin import codec, messages
from trueplan.plugin.applying import after_write, change_of, refusal
from trueplan.plugin.client import Client
from trueplan.plugin.journal import Correction, Journal
from trueplan.plugin.pool import Provider
from trueplan.plugin.private import read_record, with_record
from trueplan.rules import registration_clash as rule
from trueplan.rules.failure import blaming

_RULE = rule.RegistrationClash.name
_AUTOMATIC = b"is automatically registered by Terraform"
_EXISTS = re.compile(r'with the ID "([^"]+)" already exists', re.IGNORECASE)
_OVERWRITES = "skip_import_check_on_create_and_allow_overwriting_existing_resources"


class Registrar:
    def __init__(self, provider: Provider, journal: Journal) -> None:
        self._provider = provider
        self._journal = journal
        self._lock = threading.Lock()
        self._manual: Client | None = None

    def call(self, method: str, data: bytes) -> bytes:
        """Ask the provider, and if it claims the namespace for itself, one that registers nothing."""
        answer = self._provider.client.call(method, data)
        if _AUTOMATIC not in answer or (manual := self._manual_client()) is None:
            return answer
        if method == messages.READ:
            stored = codec.decode(messages.parse("ReadRequest", data).state)
            self._note(stored, "refreshed a namespace that the provider registers automatically")
        return manual.call(method, data)

    def read(self, data: bytes) -> bytes:
        request, answer = messages.parse("ReadRequest", data), self.call(messages.READ, data)
        response = messages.parse("ReadResponse", answer)
        record, state = read_record(request.private), codec.decode(response.state)
        if state is None:
            return answer
        self._journal.records[rule.REGISTRATION_TYPE, str(state.get("id"))] = record
        with blaming(_RULE):
            own = rule.with_own_features(state, record)
        if not differs(own, state):
            return answer
        self._note(state, "left alone features that the configuration never named")
        codec.encode(response.state, own)
        return messages.dump(response)

    def apply(self, data: bytes) -> bytes:
        request = messages.parse("ChangeRequest", data)
        change = change_of(request)
        record = read_record(request.private) if change.before else {}
        try:
            with blaming(_RULE):
                origin = rule.origin_of(record)
                prior = change.before and rule.with_own_features(change.before, record, change.config)
        except UserError as error:
            return refusal(request, error)
        codec.encode(request.prior, prior)
        if change.action is Action.DELETE:
            return self._delete(request, change, origin)
        if change.action is Action.UPDATE:
            response = self._write(request)
        else:
            response, origin = self._create(request, change)
        if (state := codec.decode(response.state)) is None:
            return messages.dump(response)
        with after_write(_RULE, response):
            if not messages.error_text(response):
                record = rule.record_after_write(origin, change.config or {})
                codec.encode(response.state, rule.with_own_features(state, record))
            response.private = with_record(response.private, record)
        return messages.dump(response)

    def _create(self, request: Any, change: Change) -> tuple[Any, str]:
        # With this switch the provider's create succeeds either way, so success proves nothing.
        overwrites = any(
            block.get(_OVERWRITES) for block in (self._provider.config.values or {}).get("features") or ()
        )
        response = self._write(request)
        exists = _EXISTS.search(messages.error_text(response))
        if exists is None:
            return response, rule.ADOPTED if overwrites else rule.REGISTERED
        config = change.config or {}
        lookup = messages.new("ReadRequest", type_name=change.type)
        codec.encode(lookup.state, {**config, "id": exists[1], "feature": []})
        found = messages.parse("ReadResponse", self.call(messages.READ, messages.dump(lookup)))
        state = codec.decode(found.state)
        if state is None or messages.error_text(found):
            return response, rule.ADOPTED
        self._note(state, "adopted a namespace that was registered already")
        planned = {**(change.after or {}), "id": state["id"]}
        state = rule.with_own_features(state, rule.record_after_write(None, config))
        if not differs(state.get("feature"), planned.get("feature")):
            adopted = messages.new("ApplyResponse", private=request.private, legacy=True)
            codec.encode(adopted.state, planned)
            return adopted, rule.ADOPTED
        codec.encode(request.prior, state)
        codec.encode(request.target, planned)
        return self._write(request), rule.ADOPTED

    def _delete(self, request: Any, change: Change, origin: str | None) -> bytes:
        if origin == rule.REGISTERED:
            answer = self._provider.client.call(messages.APPLY, messages.dump(request))
            if _AUTOMATIC not in answer:
                return answer
        self._note(change.before, "forgot a namespace and left it registered")
        released = messages.new("ApplyResponse", legacy=True)
        codec.encode(released.state, None)
        return messages.dump(released)

    def _write(self, request: Any) -> Any:
        return messages.parse("ApplyResponse", self.call(messages.APPLY, messages.dump(request)))

    def _manual_client(self) -> Client | None:
        """A second process with the same configuration, but no automatic registration."""
        with self._lock:
            if self._manual is None:
                request = messages.parse("ConfigureRequest", self._provider.configure_request)
                codec.encode(request.config, _without_registration(self._provider.config.values or {}))
                client = self._provider.pool.start()
                response = messages.parse(
                    "ConfigureResponse", client.call(messages.CONFIGURE, messages.dump(request))
                )
                if messages.error_text(response):
                    client.end()
                    return None
                self._manual = client
                self._provider.assistants.append(client)
            return self._manual

    def _note(self, state: Values | None, what: str) -> None:
        resource_id = str((state or {}).get("id"))
        self._journal.note(Correction(_RULE, rule.REGISTRATION_TYPE, resource_id, what))


def _without_registration(config: Values) -> Values:
    if "resource_provider_registrations" not in config:
        return {**config, "skip_provider_registration": True}
    # The provider refuses the old switch beside a mode, also when it comes from the environment.
    off = {
        "resource_provider_registrations": "none",
        "resource_providers_to_register": None,
        "skip_provider_registration": False,
    }
    return {name: off.get(name, value) for name, value in config.items()}
