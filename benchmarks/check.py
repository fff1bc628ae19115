"""Times `trueplan check` on generated plans: python benchmarks/check.py [RESOURCES...] [--runs N]

A plan is a number of stacks, each a module instance of 10 resources, padded to a realistic size.
One stack in 100 has a tainted registry (two `lost-child` errors); one in 10 has a tag edit on everything.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

SUBSCRIPTION = "/subscriptions/3f2b8c1e-7a54-4d09-9b6e-0c1d2e3f4a5b"
PROVIDER = "registry.terraform.io/hashicorp/azurerm"
TAGS = {"environment": "production", "owner": "platform", "cost-centre": "4711"}
PER_STACK = 10
LOST_PER_TAINT = 2
# Stand-ins for the attributes that a configuration leaves at their defaults: most of any real resource.
DEFAULTS: dict[str, Any] = {
    **{f"feature_{n}_enabled": n % 2 == 0 for n in range(8)},
    **{f"optional_setting_{n}": "" for n in range(5)},
    **{f"optional_block_{n}": [] for n in range(3)},
    "timeouts": None,
}


class Resource(NamedTuple):
    type: str
    id: str
    values: dict[str, Any]
    parents: tuple[str, ...] = ()


def stack(number: int) -> list[Resource]:
    name = f"app{number:06}"
    group = f"{SUBSCRIPTION}/resourceGroups/{name}"
    network = f"{group}/providers/Microsoft.Network/virtualNetworks/{name}"
    registry = f"{group}/providers/Microsoft.ContainerRegistry/registries/{name}"
    account = f"{group}/providers/Microsoft.Storage/storageAccounts/{name}"
    named = {"name": name, "resource_group_name": name}
    placed = named | {"location": "westeurope", "tags": TAGS}
    in_registry = named | {"container_registry_name": name}
    rules = [
        {"name": f"allow-{port}", "priority": port, "access": "Allow", "direction": "Inbound"}
        | {"protocol": "Tcp", "source_address_prefix": "10.0.0.0/8", "destination_port_range": str(port)}
        for port in (443, 444, 445)
    ]
    endpoints = {
        f"{side}_{service}_endpoint": f"https://{name}-{side}.{service}.core.windows.net/"
        for side in ("primary", "secondary")
        for service in ("blob", "dfs", "file", "queue", "table", "web")
    }
    address = {"name": "main", "subnet_id": f"{network}/subnets/{name}", "private_ip_address": "10.0.0.4"}
    return [
        Resource("resource_group", group, {"name": name, "location": "westeurope", "tags": TAGS}),
        Resource("virtual_network", network, placed | {"address_space": ["10.0.0.0/16"]}),
        Resource(
            "subnet",
            f"{network}/subnets/{name}",
            named | {"virtual_network_name": name},
            ("virtual_network",),
        ),
        Resource(
            "network_security_group",
            f"{group}/providers/Microsoft.Network/networkSecurityGroups/{name}",
            placed | {"security_rule": rules},
        ),
        Resource(
            "network_interface",
            f"{group}/providers/Microsoft.Network/networkInterfaces/{name}",
            placed | {"ip_configuration": [address]},
            ("subnet", "virtual_network"),
        ),
        Resource("storage_account", account, placed | endpoints | {"primary_access_key": "k" * 88}),
        Resource(
            "role_assignment",
            f"{account}/providers/Microsoft.Authorization/roleAssignments/{number:032}",
            {"scope": account, "role_definition_name": "Reader", "principal_id": f"{number:032}"},
            ("storage_account",),
        ),
        Resource("container_registry", registry, placed | {"sku": "Premium", "georeplications": []}),
        Resource(
            "container_registry_scope_map",
            f"{registry}/scopeMaps/{name}",
            in_registry,
            ("container_registry",),
        ),
        Resource(
            "container_registry_token", f"{registry}/tokens/{name}", in_registry, ("container_registry",)
        ),
    ]


def mask(value: Any) -> Any:
    """What the engine writes for a value with nothing sensitive in it."""
    if isinstance(value, dict):
        return {key: mask(item) for key, item in value.items() if isinstance(item, dict | list)}
    return [mask(item) for item in value] if isinstance(value, list) else False


def entries(number: int, resource: Resource) -> tuple[dict[str, Any], ...]:
    """A resource as it appears in `planned_values`, `resource_changes` and `prior_state`."""
    before = after = DEFAULTS | resource.values | {"id": resource.id}
    actions, unknown = ["no-op"], {}
    if number % 100 == 0 and resource.type == "container_registry":
        actions, after, unknown = ["delete", "create"], DEFAULTS | resource.values, {"id": True}
    elif number % 10 == 1 and "tags" in before:
        actions, after = ["update"], before | {"tags": TAGS | {"owner": "apps"}}
    address = f"module.stack[{number}].azurerm_{resource.type}.this"
    identity = {"address": address, "mode": "managed", "type": f"azurerm_{resource.type}", "name": "this"}
    identity["provider_name"] = PROVIDER
    diff = {"actions": actions, "before": before, "after": after, "after_unknown": unknown}
    diff |= {"before_sensitive": mask(before), "after_sensitive": mask(after)}
    parents = {"resource_group", *resource.parents} - {resource.type}
    depends_on = [f"module.stack.azurerm_{parent}.this" for parent in sorted(parents)]
    return (
        identity | {"values": after, "sensitive_values": mask(after)},
        identity | {"module_address": f"module.stack[{number}]", "change": diff},
        identity | {"values": before, "sensitive_values": mask(before), "depends_on": depends_on},
    )


def write_plan(path: Path, stacks: int) -> None:
    planned, changes, prior = [], [], []
    for number in range(stacks):
        values, diffs, stored = zip(*(entries(number, each) for each in stack(number)), strict=True)
        planned.append({"address": f"module.stack[{number}]", "resources": values})
        prior.append({"address": f"module.stack[{number}]", "resources": stored})
        changes += diffs
    declared = [
        {"address": f"azurerm_{each.type}.this", "provider_config_key": "azurerm"} for each in stack(0)
    ]
    plan = {
        "format_version": "1.2",
        "terraform_version": "1.15.5",
        "planned_values": {"root_module": {"child_modules": planned}},
        "resource_changes": changes,
        "prior_state": {"format_version": "1.0", "values": {"root_module": {"child_modules": prior}}},
        "configuration": {
            "provider_config": {"azurerm": {"name": "azurerm", "expressions": {"features": [{}]}}},
            "root_module": {"module_calls": {"stack": {"module": {"resources": declared}}}},
        },
    }
    path.write_text(json.dumps(plan, separators=(",", ":")), encoding="utf-8")


def measure(path: Path, stacks: int) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of one run, which must find every planted fault."""
    report = path.with_name("report.json")
    command = [sys.executable, "-m", "trueplan", "check", path.name, "--format=json", f"--output={report}"]
    # An installed package has its bytecode; a checkout may not.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(path.parent)}
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=path.parent, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    planted = LOST_PER_TAINT * len(range(0, stacks, 100))
    if process.returncode != 2 or json.loads(report.read_bytes())["summary"]["errors"] != planted:
        sys.exit(f"check did not report the {planted} planted errors (exit code {process.returncode})")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("resources", nargs="*", type=int, default=[10, 10_000, 100_000])
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    print("| Resources | Plan file | Wall time | CPU time | Peak memory |\n|---:|---:|---:|---:|---:|")
    for resources in options.resources:
        stacks = max(1, resources // PER_STACK)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "plan.json")
            # Linux counts a parent's peak memory in its child's, so this process must stay small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_plan, path, stacks).result()
            _warm_up, *runs = (measure(path, stacks) for _ in range(options.runs + 1))
            wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
            size = path.stat().st_size / 1e6
        print(f"| {stacks * PER_STACK:,} | {size:.2f} MB | {wall:.2f} s | {cpu:.2f} s | {memory:.0f} MB |")


if __name__ == "__main__":
    main()
