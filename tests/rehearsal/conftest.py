import os

import pytest


@pytest.fixture(autouse=True)
def no_real_identity(monkeypatch, tmp_path):
    """Keeps every look-up on loopback, whatever the developer's own environment holds."""
    for name in list(os.environ):
        if name.upper().startswith(("AZURE_", "MSAL_", "ARM_", "SSL_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(tmp_path))  # No real `az`.
