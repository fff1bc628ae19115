"""trueplan, which also writes down what its rehearsal saw: `python rehearsed.py FILE ARGUMENTS...`.

`trueplan rehearse -json` says the same, but would plan each step a second time.
"""

import sys
from pathlib import Path

import msgspec
from results import Rehearsed, Write

from trueplan.cli.main import main
from trueplan.hooks.rule import ReviewContext
from trueplan.model.finding import Finding
from trueplan.model.plan import Plan
from trueplan.review.judge import judge
from trueplan.wrapper import reviewer


def _judge_and_note(plan: Plan, context: ReviewContext) -> list[Finding]:
    changes = context.rehearsal.changes.values() if context.rehearsal else ()
    writes = [
        Write(call.method, call.host, call.path, call.status) for each in changes for call in each.writes
    ]
    reasons = sorted({each.reason for each in changes if each.reason})
    _FILE.write_bytes(msgspec.json.encode(Rehearsed(writes, reasons)))
    return judge(plan, context)


if __name__ == "__main__":
    _FILE = Path(sys.argv.pop(1))
    vars(reviewer)["judge"] = _judge_and_note
    main()
