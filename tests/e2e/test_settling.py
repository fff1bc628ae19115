"""Values that Azure answers in another form, or does not take."""

import json
import shlex

import pytest

from tests.support.stored import records
from tests.support.workspace import REPLACE

PERIMETER, POLICY = "azurerm_network_security_perimeter.edge", "azurerm_api_management_api_policy.orders"
ADDRESS, LOGS = "azurerm_public_ip.front", "azurerm_monitor_diagnostic_setting.audit"
NETWORK, GUARD = "azurerm_virtual_network.core", "azurerm_network_security_group.guard"
IDENTITY = "azurerm_user_assigned_identity.worker"
UPDATE = ["update"]
HERE = 'resource_group_name = "shop"\nlocation = "northeurope"'

REPORTED = f"""
resource "azurerm_network_security_perimeter" "edge" {{
  name = "edge"
  {HERE}
  tags = {{ BudgetOwner = "sales", Stage = "test" }}
}}
resource "azurerm_api_management_api_policy" "orders" {{
  resource_group_name = "shop"
  api_management_name = "gateway"
  api_name            = "orders"
  xml_content         = <<-XML
    <policies><outbound><set-header name='X-Caller' exists-action='override'>
      <value>@(context.Request.Body.As<string>(true))</value>
    </set-header></outbound></policies>
  XML
}}
resource "azurerm_public_ip" "front" {{
  name = "front"
  {HERE}
  allocation_method = "Static"
  zones = ["2", "3"]
}}
resource "azurerm_monitor_diagnostic_setting" "audit" {{
  name               = "audit"
  target_resource_id = "GROUP/providers/Microsoft.Network/networkSecurityGroups/old"
  log_analytics_workspace_id     = "GROUP/providers/Microsoft.OperationalInsights/workspaces/logs"
  log_analytics_destination_type = "Dedicated"
  enabled_log {{ category_group = "allLogs" }}
}}
"""

# The catalog knows nothing of these.
UNLISTED = f"""
resource "azurerm_user_assigned_identity" "worker" {{
  name = "worker"
  {HERE}
  tags = {{ Stage = "test" }}
}}
resource "azurerm_virtual_network" "core" {{
  name = "core"
  {HERE}
  address_space = ["10.0.0.0/16"]
  dns_servers   = ["10.0.0.9", "10.0.0.4"]
  tags          = {{ round = "one" }}
}}
resource "azurerm_network_security_group" "guard" {{
  name = "guard"
  {HERE}
  dynamic "security_rule" {{
    for_each = {{ web = 100, api = 200 }}
    content {{
      name                       = security_rule.key
      priority                   = security_rule.value
      direction                  = "Inbound"
      access                     = "Allow"
      protocol                   = "Tcp"
      source_port_range          = "*"
      destination_port_range     = "443"
      source_address_prefix      = "virtualnetwork"
      destination_address_prefix = "*"
    }}
  }}
}}
resource "azurerm_public_ip" "front" {{
  name = "front"
  {HERE}
  allocation_method = "Static"
  zones = ["1"]
}}
resource "azurerm_lb" "entry" {{
  name = "entry"
  {HERE}
  tags = {{ round = "one" }}
  dynamic "frontend_ip_configuration" {{
    for_each = ["west", "east"]
    iterator = side
    content {{
      name      = side.value
      subnet_id = "GROUP/providers/Microsoft.Network/virtualNetworks/old/subnets/${{side.value}}"
    }}
  }}
}}
"""


def lower_keys(resource):
    resource["tags"] = {key[0].lower() + key[1:]: value for key, value in resource["tags"].items()}


def indent(policy):
    text = policy["properties"]["value"].replace("'", '"').replace("><", ">\n\t<")
    policy["properties"]["value"] = text.replace("\n", "\r\n")


def spell_service_tag(rule):
    rule["properties"]["sourceAddressPrefix"] = "VirtualNetwork"


@pytest.fixture
def group(sandbox):
    group = sandbox.seed_group("shop")
    service = sandbox.seed(
        f"{group}/providers/Microsoft.ApiManagement/service/gateway", {"location": "northeurope"}
    )
    sandbox.seed(f"{service}/apis/orders")
    sandbox.seed(f"{group}/providers/Microsoft.Network/networkSecurityGroups/old")
    network = sandbox.seed(f"{group}/providers/Microsoft.Network/virtualNetworks/old")
    for name in ("west", "east"):
        sandbox.seed(f"{network}/subnets/{name}")
    for kind, policy in {
        "Network/networkSecurityPerimeters": lower_keys,
        "ManagedIdentity/userAssignedIdentities": lower_keys,
        "ApiManagement/service/apis/policies": indent,
        "Network/networkSecurityGroups/securityRules": spell_service_tag,
        "Network/publicIPAddresses": lambda each: each.update(zones=["1", "2", "3"]),
        "Insights/diagnosticSettings": lambda each: each["properties"].pop(
            "logAnalyticsDestinationType", None
        ),
        "Network/virtualNetworks": lambda each: each["properties"]["dhcpOptions"]["dnsServers"].sort(),
        "Network/loadBalancers": lambda each: each["properties"]["frontendIPConfigurations"].sort(
            key=lambda f: f["name"]
        ),
    }.items():
        sandbox.add_policy(f"Microsoft.{kind}", policy)
    return group


def findings(ws, *arguments, code):
    ws.trueplan(*arguments, env={"TRUEPLAN_REPORT": "report.json"}, code=code)
    found = json.loads((ws.directory / "report.json").read_text())["findings"]
    return {each["address"]: each for each in found if each["severity"] != "note"}


def test_reported_cases_on_a_state_that_stock_wrote(workspace, sandbox, group):
    source = REPORTED.replace("GROUP", group)
    ws = workspace(source)
    ws.stock("apply", "-auto-approve")
    assert ws.stock.changes() == {PERIMETER: UPDATE, POLICY: UPDATE, LOGS: UPDATE, ADDRESS: REPLACE}
    written = len(sandbox.writes)

    found = findings(ws, "apply", "-auto-approve", code=1)

    assert {name: each["severity"] for name, each in found.items()} == {ADDRESS: "error", LOGS: "warning"}
    assert len(sandbox.writes) == written

    source = source.replace('zones = ["2", "3"]', found[ADDRESS]["snippet"])
    ws.write(source.replace("sales", "support").replace("X-Caller", "X-User"))
    assert "0 added, 3 changed, 0 destroyed" in ws.trueplan("apply", "-auto-approve").text
    stored = ws.resources()
    assert sandbox.get(stored[PERIMETER]["id"])["tags"] == {"budgetOwner": "support", "stage": "test"}
    assert "X-User" in stored[POLICY]["xml_content"]

    found = findings(ws, "plan", code=0)

    assert list(found) == [LOGS]
    assert 'to "Dedicated", and Azure ignored it' in found[LOGS]["message"]
    assert "remove log_analytics_destination_type from the configuration" in found[LOGS]["remedy"]
    main = ws.directory / "main.tf"
    ws.write(main.read_text().replace('log_analytics_destination_type = "Dedicated"', ""))
    assert "0 added, 0 changed, 0 destroyed" in ws.trueplan("apply", "-auto-approve").text


def test_what_is_learned_at_an_apply_is_kept_listed_and_dropped(workspace, sandbox, group):
    source, balancer = UNLISTED.replace("GROUP", group), "azurerm_lb.entry"
    ws = workspace(source)
    ws.trueplan("apply", "-auto-approve")
    assert ws.stock.changes() == dict.fromkeys((IDENTITY, NETWORK, GUARD, balancer), UPDATE) | {
        ADDRESS: REPLACE
    }

    found = findings(ws, "plan", code=1)

    assert list(found) == [ADDRESS]
    assert 'set zones to ["1"], and Azure answered with ["1", "2", "3"]' in found[ADDRESS]["message"]
    assert f"-replace='{ADDRESS}'" in found[ADDRESS]["remedy"]

    ws.write(source.replace('"one"', '"two"'))
    run = ws.trueplan("apply", "-auto-approve", f"-replace={ADDRESS}")
    assert "1 added, 2 changed, 1 destroyed" in run.text
    fronts = sandbox.get(ws.resources()[balancer]["id"])["properties"]["frontendIPConfigurations"]
    assert all(each["properties"]["subnet"]["id"].endswith(each["name"]) for each in fronts)

    listed = ws.trueplan("kept").stdout
    assert f"{NETWORK}\n  dns_servers (server-rewritten)" in listed and "zones (never-settles)" in listed
    (command,) = (
        line.partition("To drop it: ")[2] for line in listed.splitlines() if f"--drop {NETWORK}" in line
    )
    ws.trueplan(*shlex.split(command)[1:])

    assert set(records(ws)) == {"worker", "guard", "front", "entry"}
    ws.write(source.replace('"one"', '"two"').replace('zones = ["1"]', found[ADDRESS]["snippet"]))
    assert ws.trueplan.changes() == {NETWORK: UPDATE}
