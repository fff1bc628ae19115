"""Times `trueplan unclash` on many workspaces of one root module, and checks every state afterwards.

    python benchmarks/unclash.py [--workspaces 200]

The engine and the installed provider are real, and the backend is local. State commands never call Azure.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from trueplan import toolchain

KEPT = ["Microsoft.Dashboard", "Microsoft.SaaS"]
CLASHING = ["Microsoft.AppConfiguration", "Microsoft.DataFactory"]
TYPE = "azurerm_resource_provider_registration"
CONFIGURATION = f"""\
resource "{TYPE}" "this" {{
  for_each = toset({json.dumps(KEPT + CLASHING)})
  name     = each.key
}}
"""


def write_state(root: Path, workspace: str) -> Path:
    instances = [{"index_key": name, "attributes": {"name": name}} for name in KEPT + CLASHING]
    provider = 'provider["registry.terraform.io/hashicorp/azurerm"]'
    resource = {"mode": "managed", "type": TYPE, "name": "this", "provider": provider, "instances": instances}
    path = root / "terraform.tfstate.d" / workspace / "terraform.tfstate"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"version": 4, "serial": 1, "lineage": workspace, "resources": [resource]}))
    return path


def keys_in(state: Path) -> list[str]:
    return [each["index_key"] for each in json.loads(state.read_text())["resources"][0]["instances"]]


def timed(title: str, root: Path, *flags: str) -> None:
    start, before = time.perf_counter(), os.times()
    command = [sys.executable, "-m", "trueplan", "unclash", str(root), "--workspace=team-*", *flags]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    counts = next(line for line in output.splitlines() if line.startswith(("Released:", "Nothing to do:")))
    print(f"{title}: {time.perf_counter() - start:.0f} s, {cpu:.0f} CPU seconds. {counts}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspaces", type=int, default=200)
    count = parser.parse_args().workspaces
    engine = str(toolchain.program(toolchain.TERRAFORM))
    with tempfile.TemporaryDirectory() as scratch:
        root, settings = Path(scratch, "root"), Path(scratch, "cli.tfrc")
        states = [write_state(root, f"team-{number:03}") for number in range(count)]
        (root / "main.tf").write_text(CONFIGURATION)
        settings.write_text(toolchain.cli_config(toolchain.provider_mirror()))
        os.environ.update(TF_CLI_CONFIG_FILE=str(settings), TRUEPLAN_ENGINE=engine, CHECKPOINT_DISABLE="1")
        subprocess.run([engine, "init"], cwd=root, check=True, capture_output=True)
        print(
            f"{count} workspaces, {toolchain.TERRAFORM}, azurerm {toolchain.AZURERM}, {os.cpu_count()} cores"
        )
        for title in ("First run", "Second run"):
            timed(title, root, "--write", f"--backup-dir={scratch}/backups")
            if wrong := [state.parent.name for state in states if keys_in(state) != KEPT]:
                sys.exit(f"These workspaces hold the wrong registrations: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
