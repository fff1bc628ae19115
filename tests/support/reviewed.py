"""One rule's findings on a few changes."""

from trueplan.model.context import Context
from trueplan.model.plan import Plan
from trueplan.plugin.journal import Journal


def reviewed(rule, *changes, **context):
    return list(rule().review(Plan(list(changes)), Context(**context)))


def through_the_relay(change, record=None):
    """The context of a plan that trueplan made."""
    return {"wrapped": True, "witness": Journal(records={(change.type, change.id): record or {}})}
