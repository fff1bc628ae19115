"""What the real provider cannot be made to do. tests/e2e/test_registration_clash.py has the rest."""

from types import SimpleNamespace

from tests.support.calls import request, state_in
from trueplan.model.provider import ProviderConfig
from trueplan.plugin import messages
from trueplan.plugin.journal import Journal
from trueplan.plugin.private import read_record
from trueplan.plugin.registering import Registrar
from trueplan.rules import registration_clash as rule

STATE = {"id": "/subscriptions/s/providers/Microsoft.SaaS", "name": "Microsoft.SaaS", "feature": []}
CREATE = request(rule.REGISTRATION_TYPE, None, STATE)


def registrar(calls, **features):
    def call(_, data):
        calls.append(data)
        return messages.dump(
            messages.new("ApplyResponse", state=messages.parse("ChangeRequest", data).target)
        )

    provider = SimpleNamespace(
        client=SimpleNamespace(call=call), config=ProviderConfig({"features": [features]})
    )
    return Registrar(provider, Journal())


def origin_in(answer):
    return rule.origin_of(read_record(messages.parse("ApplyResponse", answer).private))


def test_a_create_proves_nothing_if_the_provider_may_overwrite():
    overwriting = registrar([], skip_import_check_on_create_and_allow_overwriting_existing_resources=True)

    assert origin_in(registrar([]).apply(CREATE)) == rule.REGISTERED
    assert origin_in(overwriting.apply(CREATE)) == rule.ADOPTED


def test_a_failure_before_a_delete_keeps_the_resource(monkeypatch):
    monkeypatch.setattr(rule, "origin_of", lambda _: 1 / 0)
    calls = []

    answer = registrar(calls).apply(request(rule.REGISTRATION_TYPE, STATE, None))

    assert not calls
    assert state_in("ApplyResponse", answer) == STATE
    assert "TRUEPLAN_DISABLE=registration-clash" in messages.error_text(
        messages.parse("ApplyResponse", answer)
    )


def test_a_failure_after_a_create_keeps_its_result(monkeypatch):
    monkeypatch.setattr(rule, "record_after_write", lambda *_: 1 / 0)

    answer = registrar([]).apply(CREATE)

    assert state_in("ApplyResponse", answer) == STATE
    assert [each.severity for each in messages.parse("ApplyResponse", answer).diagnostics] == [
        messages.WARNING
    ]
