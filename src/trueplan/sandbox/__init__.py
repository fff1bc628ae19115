"""A local Azure Resource Manager for demos and tests. See docs/sandbox.md."""

from trueplan.emulator.cloud import SUBSCRIPTION, TENANT
from trueplan.emulator.messages import ArmError, Request
from trueplan.sandbox.api import CLIENT, SECRET, Sandbox

__all__ = ["CLIENT", "SECRET", "SUBSCRIPTION", "TENANT", "ArmError", "Request", "Sandbox"]
