"""The `cloud` that a behaviour of your own receives."""

from trueplan.emulator.cloud import SUBSCRIPTION, TENANT, Cloud

__all__ = ["SUBSCRIPTION", "TENANT", "Cloud"]
