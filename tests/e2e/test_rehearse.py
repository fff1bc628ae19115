"""`trueplan rehearse` lists what the apply then sends."""

import json

STACK = """
variable "name" { sensitive = true }
resource "azurerm_virtual_network" "this" {
  name                = var.name
  resource_group_name = "rg"
  location            = "westeurope"
  address_space       = ["10.0.0.0/16"]
  tags                = { note = "only-in-a-body" }
}
resource "azurerm_virtual_network_dns_servers" "this" {
  virtual_network_id = azurerm_virtual_network.this.id
  dns_servers        = ["10.0.0.4"]
}
"""
NAME = "-var=name=skunkworks"


def test_the_tree_and_the_json_have_the_applys_writes_and_no_secret(workspace, sandbox):
    sandbox.seed_group("rg")
    ws = workspace(STACK)

    tree, document = ws.trueplan("rehearse", NAME), ws.trueplan("rehearse", "-json", NAME)

    assert not sandbox.writes
    assert tree.stdout == (
        "azurerm_virtual_network.this (create)\n"
        "└─ PUT    rg/Microsoft.Network/virtualNetworks/(sensitive)\n\n"
        "azurerm_virtual_network_dns_servers.this (create)\n"
        "└─ PUT    rg/Microsoft.Network/virtualNetworks/(sensitive)\n"
    )
    for hidden in ("skunkworks", "only-in-a-body"):
        assert hidden not in tree.text + document.text
    listed = json.loads(document.stdout)
    assert listed["format_version"] == 1
    requests = [each for change in listed["changes"] for each in change["requests"]]
    assert requests[0]["method"] == "GET"

    ws.stock("apply", "-auto-approve", NAME)

    sent = [(each.method, each.path.replace("skunkworks", "(sensitive)")) for each in sandbox.writes]
    assert sent == [(each["method"], each["path"]) for each in requests if each["write"]]
    assert json.loads(ws.trueplan("rehearse", "-json", "-var=nothing=1", code=1).stdout or "0") == 0
    assert "saves no plan" in ws.trueplan("rehearse", "-out=tfplan", code=1).stderr
