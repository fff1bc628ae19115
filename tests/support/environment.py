"""Keeps the settings of whoever runs the tests, or of their CI, out of a test."""

import os

import pytest


def forget_settings(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in list(os.environ):
        if name.startswith(("TRUEPLAN_", "TF_", "GITHUB_", "TERRAFORM_", "TOFU_", "FORCE_COLOR")):
            monkeypatch.delenv(name)
