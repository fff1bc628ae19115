"""What is measured, and the comparison of the two sides."""

import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from trueplan import toolchain
from trueplan.benchmark.measure import Command, Footprint, Timing, sample_run, time_run
from trueplan.benchmark.stack import ONE_CHANGE, build_stack
from trueplan.sandbox import Sandbox
from trueplan.sandbox.isolation import isolated_environment

_PLAN = ("plan", "-input=false", "-detailed-exitcode")


@dataclass(frozen=True)
class Scenario:
    name: str
    resources: int
    arguments: tuple[str, ...] = _PLAN
    aliases: int = 1
    latency: float = 0
    code: int = 0
    runs: int = 5

    @property
    def is_plan(self) -> bool:
        return self.arguments[0] == "plan"


SCENARIOS = (
    Scenario("version", 10, ("version",), runs=21),
    Scenario("fmt", 10, ("fmt", "-write=false"), runs=21),
    Scenario("init", 10, ("init", "-input=false"), runs=21),
    Scenario("10", 10, runs=9),
    Scenario("5-aliases", 50, aliases=5),
    Scenario("1000", 1000),
    Scenario("1000-one-change", 1000, (*_PLAN, ONE_CHANGE), code=2),
    Scenario("1000-latency", 1000, latency=0.15, runs=3),
    Scenario("10000", 10_000, runs=3),
)


class Side(NamedTuple):
    """Medians."""

    timing: Timing
    footprint: Footprint | None


def compare(scenario: Scenario, engine: toolchain.Build, runs: int) -> tuple[Side, Side]:
    """Stock and trueplan, in turns, so that a change in the machine's load meets both."""
    program, mirror = str(toolchain.program(engine)), toolchain.provider_mirror()
    with tempfile.TemporaryDirectory(prefix="trueplan-benchmark-") as scratch, Sandbox() as sandbox:
        home, folder = Path(scratch, "home"), Path(scratch, "stack")
        home.mkdir()
        folder.mkdir()
        (folder / ".trueplan.toml").touch()  # Ends the search for one in the folders above.
        environment = isolated_environment(sandbox, mirror, home) | {"TRUEPLAN_ENGINE": program}

        def set_up(*arguments: str) -> None:
            time_run(Command([program, *arguments], folder, environment))

        build_stack(folder, sandbox, scenario.resources, scenario.aliases, set_up)
        script = Path(sys.executable).with_name("trueplan")
        ours = [str(script)] if script.exists() else [sys.executable, "-m", "trueplan"]
        # Fills trueplan's caches, as any earlier run would have.
        time_run(Command([*ours, *_PLAN, "-target=azurerm_route_table.s0[0]"], folder, environment))
        sandbox.set_latency(scenario.latency)
        sides = [
            Command([*each, *scenario.arguments], folder, environment, scenario.code)
            for each in ([program], ours)
        ]
        timings: list[list[Timing]] = [[], []]
        for turn in range(runs):
            for index in (0, 1) if turn % 2 else (1, 0):
                sandbox.clear_log()
                timings[index].append(time_run(sides[index]))
        samples = 1 if scenario.resources > 1000 or scenario.latency else min(runs, 3)
        footprints = [[sample_run(each) for each in sides] for _ in range(samples if scenario.is_plan else 0)]
    stock, wrapped = (_medians(timings[index], [each[index] for each in footprints]) for index in (0, 1))
    return stock, wrapped


def _medians(timings: list[Timing], footprints: list[Footprint]) -> Side:
    timing = Timing(*map(statistics.median, zip(*timings, strict=True)))
    if not footprints:
        return Side(timing, None)
    total, own, providers = zip(*footprints, strict=True)
    return Side(timing, Footprint(statistics.median(total), statistics.median(own), max(providers)))
