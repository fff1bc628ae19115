"""Behaviours of your own: a subclass of `Behaviour` for each type, in any file of `services/`."""

from trueplan.emulator import behaviour
from trueplan.emulator.behaviour import Behaviour, discover
from trueplan.sandbox import services

__all__ = ["Behaviour", "behaviour_for"]


def behaviour_for(resource_type: str) -> Behaviour:
    """The behaviour of a type, given in lower case: your own if there is one."""
    return discover(services).get(resource_type) or behaviour.behaviour_for(resource_type)
