"""Requests, answers and errors, for hooks and behaviours of your own."""

from trueplan.emulator.messages import ArmError, Json, Request, Response

__all__ = ["ArmError", "Json", "Request", "Response"]
