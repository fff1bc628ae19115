"""A local Azure Resource Manager for demos and tests. See docs/sandbox.md."""

from trueplan.sandbox.api import CLIENT, SECRET, Sandbox
from trueplan.sandbox.cloud import SUBSCRIPTION, TENANT
from trueplan.sandbox.messages import ArmError, Request

__all__ = ["CLIENT", "SECRET", "SUBSCRIPTION", "TENANT", "ArmError", "Request", "Sandbox"]
