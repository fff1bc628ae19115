"""One report for a stack with an edited gateway, a rejected stack and one that nobody planned."""

import shlex

from tests.support.gateway import gateway
from tests.support.registry import REGISTRY, registry, scope_map

PORT = '  frontend_port {\n name = "other"\n port = %d\n }\n'
SECOND_MAP = """
resource "azurerm_container_registry_scope_map" "more" {
  for_each                = toset(["first", "second"])
  name                    = each.key
  resource_group_name     = "rg"
  container_registry_name = %s.name
  actions                 = ["repositories/app/content/read"]
}
"""


def test_three_stacks(workspace, sandbox, tmp_path):
    network = f"{sandbox.seed_group('rg')}/providers/Microsoft.Network"
    sandbox.seed(f"{network}/virtualNetworks/network")
    sandbox.seed(f"{network}/virtualNetworks/network/subnets/gateway")

    def gateway_with(port):
        return f'resource "azurerm_application_gateway" "main" {{{gateway(network)}{PORT % port}}}\n'

    dev = workspace(gateway_with(81), name="stacks/dev")
    prod = workspace(registry() + scope_map() + SECOND_MAP % REGISTRY, name="stacks/prod")
    (tmp_path / ".git").mkdir()
    (tmp_path / "stacks/test-west").mkdir()
    (tmp_path / "stacks/test-west/main.tf").touch()
    for stack in (dev, prod):
        stack.stock("apply", "-auto-approve")
    dev.write(gateway_with(82))
    reports = {"TRUEPLAN_REPORT": str(tmp_path / "reports")}
    edit = '~ frontend_port "other": port = 81 -> 82'

    edited = dev.trueplan("plan", "-out=tfplan", env=reports)
    assert "- frontend_port {" in edited.text
    assert edit in edited.stderr
    targeted = (f"-replace={REGISTRY}", f"-target={REGISTRY}")
    rejected = prod.trueplan("plan", "-out=tfplan", *targeted, env=reports, code=1)
    assert rejected.stderr.count("Remedy:") == 1

    merged = dev.trueplan("check", "..", reports["TRUEPLAN_REPORT"], code=2).stdout
    assert [line.split()[:5] for line in merged.splitlines()[1:4]] == [
        ["stacks/prod", "rejected", "1", "0", "1"],
        ["stacks/test-west", "not", "checked", "-", "-"],
        ["stacks/dev", "clean", "0", "1", "0"],
    ]
    assert edit in merged

    # The one remedy, as it is pasted into a shell.
    flags = shlex.split(merged.partition("Remedy: Add ")[2].partition(", or plan")[0])
    assert (
        "4 added, 0 changed, 4 destroyed" in prod.trueplan("apply", "-auto-approve", *targeted, *flags).text
    )
