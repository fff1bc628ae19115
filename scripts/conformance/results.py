"""What each step did, as a file of JSON lines."""

from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
from scenarios import Scenario


class Write(msgspec.Struct):
    method: str
    host: str  # Empty for Resource Manager.
    path: str
    status: int | None


class Rehearsed(msgspec.Struct):
    writes: list[Write] = []
    reasons: list[str] = []  # Why some changes were not wholly rehearsed.


class StepResult(msgspec.Struct):
    scenario: str
    type: str
    tool: str  # "stock" or "trueplan".
    step: int  # From 0.
    expect: str
    # Empty if the step did as expected. Else "error", "crash", "unsettled" (a stock plan after the apply has
    # changes), "no error", "endless polling" or "time limit".
    cause: str = ""
    detail: str = ""
    writes: list[Write] = []  # What the apply sent, in order.
    findings: list[dict[str, Any]] = []  # From trueplan's JSON report of the apply.
    seconds: float = 0
    rehearsed: Rehearsed = msgspec.field(default_factory=Rehearsed)


class Results:
    """The latest run of each scenario with each tool."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._runs: dict[tuple[str, str, str], list[StepResult]] = {}
        if path.exists():
            self._remember(msgspec.json.Decoder(StepResult).decode_lines(path.read_bytes()))

    def add(self, steps: list[StepResult]) -> None:
        self._remember(steps)
        with self._path.open("ab") as file:
            file.write(msgspec.json.Encoder().encode_lines(steps))

    def steps(self, scenario: Scenario, tool: str) -> list[StepResult]:
        return self._runs.get((scenario.type, scenario.name, tool), [])

    def passed(self, scenario: Scenario, tool: str) -> bool | None:
        """None if it has not run."""
        steps = self.steps(scenario, tool)
        return not steps[-1].cause if steps else None

    def summary(self, scenarios: list[Scenario], tool: str) -> str:
        runs = [steps for each in scenarios if (steps := self.steps(each, tool))]
        causes = Counter(steps[-1].cause for steps in runs)
        passed = causes.pop("", 0)
        lines = [f"{tool}: {passed} of {len(runs)} scenarios ran as expected."]
        lines += [f"  {cause}: {count}" for cause, count in causes.most_common()]
        return "\n".join(lines)

    def _remember(self, steps: list[StepResult]) -> None:
        for each in steps:
            key = each.type, each.scenario, each.tool
            self._runs[key] = [*self._runs.get(key, [])[: each.step], each]
