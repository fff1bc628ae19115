"""Keeps every look-up on loopback, whatever the developer's own environment holds."""

import os
from collections.abc import Callable, Iterator

import pytest
import trustme

from tests.support.stub_server import Answer, Stub, serving
from trueplan.model.provider import ProviderConfig


@pytest.fixture(autouse=True)
def no_real_identity(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.upper().startswith(("AZURE_", "MSAL_", "ARM_", "SSL_CERT")) or name.upper().endswith(
            "_PROXY"
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(tmp_path))  # No real `az`.


@pytest.fixture
def configure(sandbox) -> Callable[..., ProviderConfig]:
    """A provider configuration for the sandbox. Keywords in capitals are variables, the rest arguments."""

    def make(**settings) -> ProviderConfig:
        variables = {name: value for name, value in settings.items() if name.isupper()}
        arguments = {name: value for name, value in settings.items() if not name.isupper()}
        return ProviderConfig(arguments, sandbox.environment() | variables)

    return make


@pytest.fixture
def authority() -> trustme.CA:
    return trustme.CA()


@pytest.fixture
def stub(authority) -> Iterator[Stub]:
    with serving(authority) as running:
        yield running


@pytest.fixture
def stub_cloud(sandbox, stub, authority, tmp_path) -> Callable[..., dict[str, str]]:
    """The variables for a cloud whose sign-in and Resource Manager are each the sandbox or the stub."""

    def make(*, login: str = sandbox.url, manager: str = sandbox.url) -> dict[str, str]:
        cloud = {"authentication": {"loginEndpoint": login}, "resourceManager": manager}
        stub.answers["/metadata/endpoints"] = Answer(cloud)
        bundle = tmp_path / "bundle.pem"
        bundle.write_bytes(sandbox.certificate.read_bytes() + authority.cert_pem.bytes())
        return {"ARM_METADATA_HOSTNAME": stub.url.removeprefix("https://"), "SSL_CERT_FILE": str(bundle)}

    return make
