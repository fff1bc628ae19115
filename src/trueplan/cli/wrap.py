"""Every command that is not trueplan's own."""

import os

from trueplan.engine.find import find_engine
from trueplan.engine.handover import hand_over, leave_outer_run

# The commands in which the provider reads, plans or writes. The rest need no correction.
_RELAYED = ("plan", "apply", "destroy", "refresh", "import", "test")


def run(arguments: list[str]) -> int:
    leave_outer_run()
    engine = find_engine()
    command = next((each for each in arguments if not each.startswith("-")), "")
    if command in _RELAYED and "all" not in os.environ.get("TRUEPLAN_DISABLE", "").replace(",", " ").split():
        from trueplan.wrapper.run import run_wrapped

        if (code := run_wrapped(engine, arguments)) is not None:
            return code
    return hand_over(engine, arguments)
