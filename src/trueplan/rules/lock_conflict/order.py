"""Whether a lock that the plan removes or creates is in place when a request is sent."""

from enum import Enum, auto

from trueplan.rules.lock_conflict.locks import Lock
from trueplan.rules.lock_conflict.predicted_calls import ChangeCall


class Presence(Enum):
    """Whether a lock is in place when a request is sent. In a RACE, either may come first."""

    PRESENT = auto()
    ABSENT = auto()
    RACE = auto()


def presence(lock: Lock, request: ChangeCall) -> Presence:
    planned, resource = lock.change, request.change
    if planned is None or not (lock.is_new or planned.deletes):
        return Presence.PRESENT
    lock_depends = resource.block in planned.depends_on
    resource_depends = planned.block in resource.depends_on
    if not (lock_depends or resource_depends):
        return Presence.RACE

    if lock.is_new == request.call.in_destroy:
        # One side destroys and the other does not. Whichever way the edge points the engine destroys
        # first, unless `create_before_destroy` turns that round.
        if lock.is_new:
            return Presence.RACE if resource.create_first else Presence.ABSENT
        return Presence.PRESENT if planned.create_first else Presence.ABSENT

    # What depends on something is created after it, and destroyed before it.
    return Presence.ABSENT if lock_depends else Presence.PRESENT
