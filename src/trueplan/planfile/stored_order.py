"""Adds to a plan what its JSON leaves out: which plain deletes are under create_before_destroy."""

from pathlib import Path
from typing import IO

from trueplan.engine.state import State
from trueplan.model.change import Action
from trueplan.model.plan import Plan
from trueplan.planfile.archive import prior_state


def with_stored_order(plan: Plan, plan_file: Path | IO[bytes]) -> Plan:
    """The engine takes that from the state, since the block may be gone. An encrypted plan stays as it is."""
    deleted = [change for change in plan.changes if change.action is Action.DELETE]
    # The order matters only against an update.
    if (
        deleted
        and any(each.action is Action.UPDATE for each in plan.changes)
        and (state := prior_state(plan_file))
    ):
        marked = (each for each in State(state).instances() if each.stored.get("create_before_destroy"))
        last = {(each.type, each.id) for each in marked}
        for change in deleted:
            change.stored_create_first = (change.type, change.id) in last
    return plan
