"""IDs in the portal's spelling, which the real provider rejects."""

import re

STACK = """
variable "ids" { type = map(string) }

resource "azurerm_monitor_diagnostic_setting" "audit" {
  name                       = "audit"
  target_resource_id         = var.ids.rules
  log_analytics_workspace_id = var.ids.workspace
  enabled_log { category = "NetworkSecurityGroupEvent" }
}
resource "azurerm_network_interface" "nic" {
  name                = "nic"
  resource_group_name = "Shared"
  location            = "westeurope"
  ip_configuration {
    name                          = "first"
    subnet_id                     = var.ids.subnet
    private_ip_address_allocation = "Dynamic"
  }
}
resource "azurerm_container_registry" "images" {
  name                = "portalimages"
  resource_group_name = "Shared"
  location            = "westeurope"
  sku                 = "Basic"
  identity {
    type         = "UserAssigned"
    identity_ids = [var.ids.puller, var.ids.pusher]
  }
}
import {
  to = azurerm_route_table.routes
  id = var.ids.routes
}
resource "azurerm_route_table" "routes" {
  name                = "Routes"
  resource_group_name = "Shared"
  location            = "westeurope"
}
"""


def write_ids(ws, ids):
    ws.write(
        "ids = {\n" + "".join(f'  {name} = "{id_}"\n' for name, id_ in ids.items()) + "}\n",
        "terraform.tfvars",
    )


def test_the_printed_spellings_are_accepted(workspace, sandbox):
    group = sandbox.seed_group("Shared")
    network = f"{group}/providers/Microsoft.Network"
    identities = f"{group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities"
    right = {
        "workspace": f"{group}/providers/Microsoft.OperationalInsights/workspaces/Logs",
        "subnet": f"{network}/virtualNetworks/Hub/subnets/Apps",
        "puller": f"{identities}/Puller",
        "pusher": f"{identities}/Pusher",
        "routes": f"{network}/routeTables/Routes",
    }
    rules = {"rules": f"{network}/networkSecurityGroups/Rules"}
    for id_ in (*rules.values(), right["subnet"].rsplit("/", 2)[0], *right.values()):
        sandbox.seed(id_, {"location": "westeurope", "properties": {}})
    words = re.compile(r"resourceGroups|Microsoft\.\w+|virtualNetworks|userAssignedIdentities|routeTables")
    ws = workspace(STACK)
    write_ids(ws, rules | {name: words.sub(lambda word: word[0].lower(), id_) for name, id_ in right.items()})
    stock = ws.stock("plan", code=1)
    assert "the segment at position" in stock.text and not any(each in stock.text for each in right.values())

    run = ws.trueplan("plan", "-no-color", code=1)
    printed = re.findall(r"^  (/subscriptions/\S+)$", run.stderr, re.MULTILINE)
    assert sorted(printed) == sorted(right.values())

    write_ids(ws, rules | right)
    ws.trueplan(
        "apply",
        "-auto-approve",
        "-target=azurerm_network_interface.nic",
        "-target=azurerm_route_table.routes",
    )
    ws.stock("plan")
