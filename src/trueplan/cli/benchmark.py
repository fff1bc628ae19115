"""`trueplan benchmark [SCENARIO...]`."""

import sys

from trueplan import toolchain
from trueplan.benchmark.scenarios import SCENARIOS, Scenario, Side, compare
from trueplan.cli.options import Parser, positive
from trueplan.errors import UserError
from trueplan.settings_file import suggest

_HEADER = """\
| Scenario | Runs | Stock | trueplan | Ratio | CPU s | Total MB | trueplan's own MB | Provider processes |
|---|---|---|---|---|---|---|---|---|"""


def run(arguments: list[str]) -> int:
    scenarios = {each.name: each for each in SCENARIOS}
    engines = {str(each): each for each in toolchain.ENGINES}
    parser = Parser(
        prog="trueplan benchmark",
        description="Run the stock engine and trueplan in turns against the sandbox, and print medians. "
        "Where a cell has two values, they are stock's and trueplan's.",
    )
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help=f"default: {', '.join(scenarios)}")
    parser.add_argument(
        "--runs", type=positive, help="timed runs of each side (default: 3 to 21, by scenario)"
    )
    parser.add_argument("--engine", choices=engines, default=str(toolchain.TERRAFORM))
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in scenarios]:
        raise UserError(f"There is no scenario {unknown[0]!r}.", suggest(unknown[0], scenarios))
    if sys.platform != "linux":
        raise UserError("The benchmark uses the sandbox, which needs Linux.", "Run it on Linux.")
    print(f"{options.engine}, azurerm {toolchain.AZURERM}\n\n{_HEADER}", flush=True)
    for name in options.names or scenarios:
        runs = options.runs or scenarios[name].runs
        print(
            _row(scenarios[name], runs, *compare(scenarios[name], engines[options.engine], runs)), flush=True
        )
    return 0


def _row(scenario: Scenario, runs: int, stock: Side, ours: Side) -> str:
    theirs, mine = stock.timing.wall, ours.timing.wall
    if stock.footprint and ours.footprint:
        cells = [
            *(f"{theirs:.2f} s", f"{mine:.2f} s", f"{mine / theirs:.2f}"),
            f"{stock.timing.cpu:.1f} / {ours.timing.cpu:.1f}",
            f"{stock.footprint.total:.0f} / {ours.footprint.total:.0f}",
            f"{ours.footprint.own:.0f}",
            f"{stock.footprint.providers} / {ours.footprint.providers}",
        ]
    else:
        cells = [
            f"{theirs * 1000:.0f} ms",
            f"{mine * 1000:.0f} ms",
            f"{(mine - theirs) * 1000:+.0f} ms",
            *[""] * 4,
        ]
    return f"| {scenario.name} | {runs} | {' | '.join(cells)} |"
