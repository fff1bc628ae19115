"""Adding instances to a stored state, with the real engine and an `http` backend."""

import json
import os

import pytest

from tests.support.state_backend import http_backend, namespaces_in, registrations, state_of
from trueplan.engine.arguments import parse_invocation
from trueplan.engine.state import State
from trueplan.errors import UserError
from trueplan.wrapper.storage import Storage

FIRST, NEWER, OURS = (registrations({None: f"Microsoft.{each}"}, each) for each in ("first", "newer", "ours"))


def test_an_addition_is_locked_and_never_overwrites_a_newer_state(workspace, monkeypatch, tmp_path):
    with http_backend(state_of(FIRST)) as backend:
        ws = workspace(backend.configuration)
        monkeypatch.setattr(os, "environ", ws.env)
        invocation = parse_invocation([f"-chdir={ws.directory}", "apply", "-state=ignored"], {})
        storage = Storage(str(ws.stock.path), invocation, tmp_path / "plan", lambda: ([], {}))
        seen, locks, answer = [], [], backend.answer
        backend.answer = lambda method, body: locks.append((method, backend.locked)) or answer(method, body)
        backend.proceed.set()

        def choose(state):
            if not seen:
                backend.state = json.dumps(json.loads(state_of(FIRST, NEWER)) | {"serial": 2}).encode()
            seen.append(state)
            return list(State(state_of(OURS).encode()).instances())

        storage.add("one", choose)

        assert namespaces_in(backend.state) == ["Microsoft.first", "Microsoft.newer", "Microsoft.ours"]
        assert {locked for method, locked in locks if method == "POST"} == {True}
        with pytest.raises(UserError, match="not the one that was planned from"):
            storage.add("another", choose)
        (ws.directory / "errored.tfstate").touch()
        with pytest.raises(UserError, match="could not save the state"):
            storage.add("one", choose)
